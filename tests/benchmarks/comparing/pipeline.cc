// Stages that spend their time in libraries, so that a change is spread over many functions.
//
//   pipeline STAGE ROUNDS [STAGE ROUNDS]...
#include <lzma.h>
#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iomanip>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::string MakeText() {
  std::string text;
  for (unsigned line = 0, seed = 1; line < 100; ++line) {
    seed = seed * 1103515245 + 12345;
    text += "user" + std::to_string(seed % 977) + " GET /item/" + std::to_string(seed >> 8) + " " +
            std::to_string(200 + seed % 5) + "\n";
  }
  return text;
}

[[gnu::noinline]] size_t Match(const std::string& text) {
  static const std::regex pattern(R"((\w+) (GET|PUT) (/\w+/\d+) (\d+))");
  return std::distance(std::sregex_iterator(text.begin(), text.end(), pattern), {});
}

[[gnu::noinline]] size_t Count(const std::string& text) {
  std::map<std::string, int> counts;
  std::istringstream words(text);
  for (std::string word; words >> word;) ++counts[word];
  return counts.size();
}

[[gnu::noinline]] size_t Deflate(const std::string& text) {
  std::vector<Bytef> out(compressBound(text.size()));
  uLongf size = out.size();
  compress2(out.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), 9);
  return size;
}

[[gnu::noinline]] size_t Reparse(const std::string& text) {
  nlohmann::json lines;
  for (size_t at = 0; at < text.size(); at += 40)
    lines.push_back({{"at", at}, {"text", text.substr(at, 40)}});
  return nlohmann::json::parse(lines.dump()).size();
}

[[gnu::noinline]] size_t Format(const std::string& text) {
  std::ostringstream out;
  for (size_t at = 0; at < text.size(); at += 8)
    out << std::setw(12) << std::setprecision(9) << text[at] / 7.0 << std::hex << at << '\n';
  return out.str().size();
}

[[gnu::noinline]] size_t Pack(const std::string& text) {
  std::vector<uint8_t> out(lzma_stream_buffer_bound(text.size()));
  size_t size = 0;
  const lzma_ret result = lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, nullptr,
                                                  reinterpret_cast<const uint8_t*>(text.data()),
                                                  text.size(), out.data(), &size, out.size());
  return result == LZMA_OK ? size : 0;
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, size_t (*)(const std::string&)> stages = {
      {"Match", Match},     {"Count", Count},   {"Deflate", Deflate},
      {"Reparse", Reparse}, {"Format", Format}, {"Pack", Pack}};
  const std::string text = MakeText();
  size_t sum = 0;
  for (int at = 1; at + 1 < count; at += 2) {
    const auto stage = stages.at(arguments[at]);
    for (long left = std::atol(arguments[at + 1]); left > 0; --left) sum += stage(text);
  }
  std::printf("%zu\n", sum);
}
