#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>
#include <stdexcept>
#include <vector>

#include "tests/unit/hpp/everything.h"

namespace {

using Lines = std::vector<std::string>;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

void Nothing(isoprof_isolate) {}

// The setters are the only getters.
isoprof_name VmTag() {
  const isoprof_name tag = isoprof_set_vm_tag(0);
  isoprof_set_vm_tag(tag);
  return tag;
}
isoprof_name UserTag(isoprof_isolate isolate) {
  const isoprof_name tag = isoprof_isolate_set_user_tag(isolate, 0);
  isoprof_isolate_set_user_tag(isolate, tag);
  return tag;
}
uint32_t Depth() {
  const uint32_t depth = isoprof_frame_push(isoprof::Intern("probe"), nullptr);
  isoprof_frame_restore(depth);
  return depth;
}
bool IsIdle(isoprof_isolate isolate) {
  const int64_t before_ns = isoprof_idle_time(isolate);
  for (const int64_t end_ns = isoprof_now() + 200'000; isoprof_now() < end_ns;) {
  }
  return isoprof_idle_time(isolate) > before_ns + 100'000;
}

void Describe(const isoprof_event* event, void* lines) {
  std::ostringstream line;
  line << event->isolate_name << '/' << event->stream << '/' << event->name << " kind "
       << event->kind << (event->unfinished ? " unfinished" : "");
  if (event->kind == ISOPROF_EVENT_COUNTER) line << ' ' << event->value;
  for (size_t i = 0; i < event->arg_count; ++i) {
    const isoprof_arg& arg = event->args[i];
    line << ' ' << event->arg_keys[i] << '=';
    if (arg.type == ISOPROF_ARG_INT) line << arg.value.integer;
    if (arg.type == ISOPROF_ARG_FLOAT) line << arg.value.real;
    if (arg.type == ISOPROF_ARG_STRING) line << arg.value.string;
  }
  static_cast<Lines*>(lines)->push_back(line.str());
}

TEST(Hpp, ScopesBalanceAlsoThroughAnException) {
  const isoprof::Library library;
  const isoprof::OwnedIsolate isolate("page");
  const auto run = [&] {
    const isoprof::MutatorScope running(isolate);
    ISOPROF_VM_TAG("outer");
    ISOPROF_USER_TAG(isolate, "outer");
    ISOPROF_FRAME("outer");
    {
      ISOPROF_VM_TAG("inner");
      ISOPROF_USER_TAG(isolate, "inner");
      ISOPROF_FRAME("inner");
      EXPECT_EQ(VmTag(), isoprof_intern("inner"));
      EXPECT_EQ(UserTag(isolate), isoprof_intern("inner"));
      EXPECT_EQ(Depth(), 2U);
    }
    EXPECT_EQ(VmTag(), isoprof_intern("outer"));
    EXPECT_EQ(UserTag(isolate), isoprof_intern("outer"));
    EXPECT_EQ(Depth(), 1U);
    EXPECT_FALSE(IsIdle(isolate));
    throw std::runtime_error("leave");
  };
  EXPECT_THROW(run(), std::runtime_error);
  EXPECT_EQ(VmTag(), 0U);
  EXPECT_EQ(UserTag(isolate), 0U);
  EXPECT_EQ(Depth(), 0U);
  const isoprof::HelperScope helping(isolate);
  EXPECT_TRUE(IsIdle(isolate));
}

TEST(Hpp, TheLibraryCountsNoMisuseAndEndsWithItsOwner) {
  Lines log;
  const isoprof_options options{
      sizeof options,
      [](const char* line, void* lines) { static_cast<Lines*>(lines)->push_back(line); }, &log};
  {
    const isoprof::Library library(&options);
    ASSERT_EQ(library.status(), ISOPROF_OK);
    EXPECT_EQ(UseEverything(Nothing), 0) << "arguments wait for their stream";
  }
  EXPECT_THAT(log, Contains(HasSubstr("shut down")));
  EXPECT_THAT(log, Not(Contains(testing::ContainsRegex("unbalanced|stale|null"))));
  EXPECT_EQ(isoprof_intern("after"), 0U);
}

TEST(Hpp, ACallSiteThatRanBeforeInitWorksAfterIt) {
  const auto tag = [] {
    ISOPROF_VM_TAG("early");
    return VmTag();
  };
  EXPECT_EQ(tag(), 0U);
  const isoprof::Library library;
  EXPECT_NE(tag(), 0U);
}

TEST(Hpp, MacrosWriteTheirEventsAndArguments) {
  const isoprof::Library library;
  Lines events;
  const isoprof_sampling_options options{.size = sizeof options,
                                         .backend = ISOPROF_BACKEND_NONE,
                                         .recorder = ISOPROF_RECORDER_STREAM,
                                         .on_event = Describe,
                                         .on_event_data = &events};
  ASSERT_EQ(isoprof_start(&options), ISOPROF_OK) << isoprof_last_error();
  EXPECT_EQ(UseEverything(Nothing), 3);
  ASSERT_EQ(isoprof_stop(), ISOPROF_OK);
  EXPECT_THAT(events, testing::UnorderedElementsAre(
                          "page/test/outer kind 0",
                          "page/test/inner kind 0 int=7 float=0.5 url=a.js text=literal view=a",
                          "page/test/instant kind 1 int=8", "page/test/counter kind 2 9",
                          "page/test/begin kind 3 url=a.js?temporary", "page/test/step kind 4",
                          "page/test/end kind 5 ok=1", "page/test/message kind 6 bytes=1",
                          "page/test/message kind 7"));
}

}  // namespace
