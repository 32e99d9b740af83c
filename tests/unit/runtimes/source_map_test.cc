// Scripts and their source maps.
#include "runtimes/source_maps/source_map.h"

#include <gmock/gmock.h>

namespace isoprof {
namespace {

using testing::HasSubstr;

Script Mapped(const std::u16string& text) {
  return {"/app/dist/a.js", text + u"\n//# sourceMappingURL=a.js.map\n", {}};
}

std::string MapOf(const std::string& mappings) {
  return R"({"version":3,"sources":["../src/a.ts"],"names":["parse"],"mappings":")" + mappings +
         "\"}";
}

std::string Where(const SourceMap& map, const Script& script, int32_t offset) {
  const auto origin = map.OriginOf(script, offset);
  return origin ? origin->file + ":" + std::to_string(origin->place.line) : "nowhere";
}

std::string Refusal(const std::string& json, const std::u16string& text = u"function f(){}") {
  const Result<SourceMap> map = SourceMap::Parse(json, Mapped(text), "/");
  return map.ok() ? "taken" : map.error().message;
}

TEST(Script, CountsLinesAsJavaScriptDoes) {
  const Script script("file:///my%20app/a.js", u"a\r\nb\rc\u2028d\n\U0001F600e", {10, 5});
  EXPECT_EQ(script.name(), "/my app/a.js");
  std::vector<int> lines;
  for (const int32_t offset : {0, 3, 5, 7, 11}) lines.push_back(script.PlaceOf(offset).line);
  EXPECT_THAT(lines, testing::ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(script.PlaceOf(11).column, 2);
  EXPECT_EQ(script.InFile({0, 1}).column, 6);
  EXPECT_EQ(script.InFile({1, 1}).line, 11);
}

TEST(Script, FindsItsMapOnlyInItsLastComments) {
  const auto url = [](std::u16string_view text) { return Script("a.js", text, {}).map_url(); };
  EXPECT_EQ(url(u"f()//# sourceMappingURL=a.map \r\n\r\n//# debugId=1\r\n"), "a.map");
  EXPECT_EQ(url(u"//# sourceMappingURL=a.map\nf()"), "");
  EXPECT_EQ(url(u"x = '//# sourceMappingURL=' + name"), "");
  EXPECT_EQ(url(u""), "");
}

TEST(SourceMap, GivesFilesAndLinesWithinAGeneratedLineOnly) {
  const Script script = Mapped(u"a(); b(); c()\n  d()");
  const auto map =
      SourceMap::Parse("\xef\xbb\xbf" + MapOf("AAAA,KAIA,K;EACA"), script, "/app/dist");
  ASSERT_TRUE(map.ok()) << map.error().message;
  EXPECT_EQ(Where(*map, script, 1), "/app/src/a.ts:0");
  EXPECT_EQ(Where(*map, script, 6), "/app/src/a.ts:4");
  EXPECT_EQ(Where(*map, script, 11), "nowhere");
  EXPECT_EQ(Where(*map, script, 14), "nowhere");
  EXPECT_EQ(Where(*map, script, 17), "/app/src/a.ts:5");
}

TEST(SourceMap, HasItsSourcesAsUrls) {
  const Script script = Mapped(u"a()");
  const auto where = [&](const std::string& source) {
    const std::string json = R"({"version":3,"mappings":"AAAA","sources":[)" + source + "]}";
    return Where(*SourceMap::Parse(json, script, "/app"), script, 0);
  };
  EXPECT_EQ(where(R"("caf%C3%A9/a%20b.ts")"), "/app/caf\xc3\xa9/a b.ts:0");
  EXPECT_EQ(where(R"("file:///src/a.ts")"), "/src/a.ts:0");
  EXPECT_EQ(where(R"("node:fs")"), "node:fs:0");
  EXPECT_EQ(where(R"("routes/:id.ts")"), "/app/routes/:id.ts:0");
  EXPECT_EQ(where("null"), "nowhere");
}

TEST(SourceMap, TakesSections) {
  const Script script = Mapped(u"a()\nb(); c()");
  const auto map = SourceMap::Parse(
      R"({"version":3,"sections":[{"offset":{"line":1,"column":5},"map":)" + MapOf("AAEA") + "}]}",
      script, "/app/dist");
  ASSERT_TRUE(map.ok()) << map.error().message;
  EXPECT_EQ(Where(*map, script, 4), "nowhere");
  EXPECT_EQ(Where(*map, script, 10), "/app/src/a.ts:2");
}

TEST(SourceMap, NamesAFunctionByItsOwnIdentifierAlone) {
  // The map names only the first f.
  const auto name_of = [](const std::u16string& before, const std::string& name) {
    const Script script = Mapped(before + u"(){}");
    const std::string column(
        1, "ACEGIKMOQSUWYace"[before.find(u"f") == 0 && before[1] == u'u' ? 9 : before.find(u"f")]);
    const auto map = SourceMap::Parse(MapOf(column + "AAAA"), script, "/");
    return map->NameOf(script, static_cast<int32_t>(before.size()), name);
  };
  EXPECT_EQ(name_of(u"function f", "f"), "parse");
  EXPECT_EQ(name_of(u"let f = async ", "f"), "parse");
  EXPECT_EQ(name_of(u"x={f:function*", "f"), "parse");
  EXPECT_EQ(name_of(u"a.f=function", "a.f"), "a.parse");
  EXPECT_EQ(name_of(u"class f{constructor", "f"), "parse");
  EXPECT_EQ(name_of(u"f=class{x;constructor", "f"), "parse");
  EXPECT_EQ(name_of(u"class f{className;subclass;constructor", "f"), "parse");
  EXPECT_EQ(name_of(u"f.prototype.g=function", "f.g"), "parse.g");
  EXPECT_EQ(name_of(u"return f}f", "f"), "f");
  EXPECT_EQ(name_of(u"f.map(", ""), "");
}

TEST(SourceMap, SaysWhyItIsRefused) {
  EXPECT_EQ(Refusal(")]}'\n" + MapOf("AAAA,SAAAA")), "taken");
  EXPECT_THAT(Refusal(MapOf("AAAA,GAAA")), HasSubstr("does not fit"));
  EXPECT_THAT(Refusal(MapOf("AAAA,gDAAA")), HasSubstr("does not fit"));
  EXPECT_THAT(Refusal(MapOf("ACAA")), HasSubstr("damaged"));
  EXPECT_THAT(Refusal(MapOf("AA!A")), HasSubstr("damaged"));
  EXPECT_THAT(Refusal(MapOf("")), HasSubstr("maps nothing"));
  EXPECT_THAT(Refusal(R"({"version":2,"mappings":""})"), HasSubstr("version 3"));
  EXPECT_THAT(Refusal("<html>"), HasSubstr("JSON"));
  EXPECT_THAT(Refusal("{\"a\":" + std::string(100'000, '[')), HasSubstr("JSON"));
}

TEST(SourceMap, TakesOneWithASegmentForEachCharacter) {
  EXPECT_EQ(Refusal(MapOf("AAAA,CAAC,CAAC,CAAC,CAAC")), "taken");
}

}  // namespace
}  // namespace isoprof
