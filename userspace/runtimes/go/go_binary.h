// A Go program's file, whose own table gives the names and unwind rules of its Go code.
#pragma once

#include <memory>

#include "runtimes/go/program.h"

namespace isoprof::go {

class GoBinary final : public Binary {
 public:
  GoBinary(std::unique_ptr<Binary> file, std::shared_ptr<const Program> program)
      : file_(std::move(file)), program_(std::move(program)) {}

  const std::shared_ptr<const Program>& program() const { return program_; }

  Arch arch() const override { return file_->arch(); }
  const std::string& build_id() const override { return file_->build_id(); }
  std::optional<uint64_t> AddressOfOffset(uint64_t offset) const override {
    return file_->AddressOfOffset(offset);
  }

  // A function that switches stacks has no rule, and is left to the reader.
  std::optional<FrameRule> FindRule(uint64_t address) override;
  bool FindRuleAtHand(uint64_t address, std::optional<FrameRule>& rule) override;
  std::optional<uint64_t> FunctionStart(uint64_t address) override;
  bool IsGeneratedCode(uint64_t address) const override;
  bool infers_rules() const override { return file_->infers_rules(); }
  InferredRules Infer(uint64_t address) override;
  AddressName Name(uint64_t address) override;

 private:
  std::optional<Function> FunctionAt(uint64_t address) const {
    return program_->functions ? program_->functions->Find(address) : std::nullopt;
  }

  const std::unique_ptr<Binary> file_;
  const std::shared_ptr<const Program> program_;
};

}  // namespace isoprof::go
