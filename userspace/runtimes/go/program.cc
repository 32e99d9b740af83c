#include "runtimes/go/program.h"

#include <charconv>

#include "symbols/binary_bytes.h"

namespace isoprof::go {
namespace {

using Offsets = std::map<std::string, int, std::less<>>;

// A name is a byte of flags, its length, and its text.
std::string FieldName(const Image& image, uint64_t address) {
  const std::string bytes = image.binary().ContentsAt(address, 64);
  return std::string(BytesAt(bytes, 2, LoadAt<uint8_t>(bytes, 1)));
}

// Those of the structure that has this one. Each field is a name, a type and an offset.
Offsets FieldsAround(const Image& image, uint64_t field) {
  constexpr uint64_t kMostFields = 128, kLargestOffset = 1 << 16;
  for (uint64_t i = 0; i < kMostFields && image.Words(field + 16, 1) != std::vector<uint64_t>{0};
       ++i)
    field -= 24;
  const std::vector<uint64_t> words = image.Words(field, 3 * kMostFields);
  Offsets offsets;
  for (uint64_t at = 0, last = 0; at + 2 < words.size() && words[at + 2] - last < kLargestOffset;
       at += 3)
    offsets.emplace(FieldName(image, words[at]), static_cast<int>(last = words[at + 2]));
  return offsets;
}

// Those of the structure that has both these fields.
Offsets FieldsBeside(const Image& image, std::string_view rare, std::string_view other) {
  Offsets offsets;
  const auto fits = [&](uint64_t field) {
    return (offsets = FieldsAround(image, field)).contains(other);
  };
  const std::string name = std::string{'\0', static_cast<char>(rare.size())} + std::string(rare);
  return image.Find(name, [&](uint64_t place) { return image.FindPointerTo(place, fits); })
             ? offsets
             : Offsets();
}

std::optional<Layout> FindLayout(const Image& image) {
  Offsets g = FieldsBeside(image, "gopc", "stackguard0"), m = FieldsBeside(image, "vdsoSP", "curg");
  const Layout layout{g["m"],    g["sched"],  g["startpc"], g["labels"],
                      m["curg"], m["vdsoSP"], m["ncgo"],    m["isextra"]};
  const bool is_as_ever =
      g.contains("stack") && g["stack"] == 0 && m.contains("g0") && m["g0"] == 0;
  const bool has_all =
      layout.g_thread && layout.g_saved && layout.g_start && layout.g_labels && layout.m_goroutine;
  return is_as_ever && has_all ? std::optional(layout) : std::nullopt;
}

}  // namespace

std::shared_ptr<const Program> Program::Of(const Binary& binary) {
  const FileSection section = binary.SectionNamed(".go.buildinfo");
  if (section.size == 0) return nullptr;
  auto program = std::make_shared<Program>();
  program->arch = binary.arch();
  program->text = binary.SectionNamed(".text");
  program->constants = binary.SectionNamed(".rodata");
  // From 1.18 on, a header of 32 bytes is followed by the length and the text of "go1.26.3".
  const std::string info = binary.ContentsAt(section.address, 128);
  const std::string_view version = BytesAt(info, 33, LoadAt<uint8_t>(info, 32));
  const size_t at = version.find("go1.");
  int& minor = program->minor;
  if (at != std::string_view::npos)
    std::from_chars(version.data() + at + 4, version.data() + version.size(), minor);
  program->name = minor != 0 ? "Go 1." + std::to_string(minor) : "A Go before 1.18";
  if (minor < 20) return program->shortcoming = "isoprof reads 1.20 and later", program;

  Image image(binary);
  program->functions = FunctionTable::Read(image);
  if (!program->functions) {
    image.ReadRelocations();
    program->functions = FunctionTable::Read(image);
  }
  if (!program->functions)
    return program->shortcoming = "its table of functions was not found", program;
  if (program->arch != Arch::kX86_64)
    return program->shortcoming = "isoprof reads goroutines on x86-64 only", program;
  program->layout = FindLayout(image);
  if (!program->layout)
    return program->shortcoming =
               "its goroutines are not laid out as in the versions that isoprof knows",
           program;
  program->layout->has_label_list = minor >= 24;
  program->layout->has_c_threads = program->functions->Has("crosscall2");
  return program;
}

}  // namespace isoprof::go
