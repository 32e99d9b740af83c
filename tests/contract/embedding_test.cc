// The calls with which a host asks what the library knows, and those for strings and fibers.
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/contract/support.h"

namespace contract {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

class Embedding : public Contract {
 protected:
  void SetUp() override {
    Contract::SetUp();
    EXPECT_OK(isoprof_thread_register("main"));
  }

  void VisitEvents(isoprof_isolate isolate = 0) {
    events_.clear();
    EXPECT_OK(isoprof_visit_events(
        isolate,
        [](const isoprof_event* event, void* self) { return KeepEvent(event, self), true; },
        static_cast<Contract*>(this)));
  }
};

TEST_F(Embedding, LiveIsolatesAreListedOldestFirst) {
  const isoprof_isolate gone = isoprof_isolate_create("gone");
  isoprof_isolate_create("second");
  isoprof_isolate_destroy(gone);
  isoprof_isolate_create("third");
  isoprof_isolate_create("fourth");
  Names names;
  isoprof_visit_isolates(
      [](isoprof_isolate isolate, const char* name, void* into) {
        static_cast<Names*>(into)->push_back(name);
        isoprof_isolate_destroy(isolate);
        return name != std::string("third");
      },
      &names);
  EXPECT_THAT(names, ElementsAre("second", "third"));
}

TEST_F(Embedding, AThreadLearnsWhetherItMayBeSampled) {
  EXPECT_TRUE(isoprof_sampling_enabled());
  isoprof_sampling_disable();
  EXPECT_FALSE(isoprof_sampling_enabled());
  isoprof_sampling_enable();
  const isoprof_isolate isolate = isoprof_isolate_create("worker");
  const isoprof_scope scope = isoprof_isolate_enter(isolate);
  EXPECT_TRUE(isoprof_sampling_enabled());
  isoprof_isolate_set_profiling(isolate, false);
  EXPECT_FALSE(isoprof_sampling_enabled());
  isoprof_isolate_exit(scope);
  EXPECT_TRUE(isoprof_sampling_enabled());
}

TEST_F(Embedding, AFlowLeadsFromOneIsolateToAnother) {
  const isoprof_stream stream = isoprof_stream_get("vm");
  const isoprof_isolate sender = isoprof_isolate_create("sender");
  const isoprof_isolate handler = isoprof_isolate_create("handler");
  START(.backend = ISOPROF_BACKEND_NONE);
  isoprof_scope scope = isoprof_isolate_enter(sender);
  isoprof_flow_begin(stream, isoprof_intern("message"), 7, nullptr, 0);
  isoprof_isolate_exit(scope);
  WorkA(1);
  scope = isoprof_isolate_enter(handler);
  isoprof_flow_end(stream, isoprof_intern("message"), 7, nullptr, 0);
  isoprof_isolate_exit(scope);

  VisitEvents();
  EXPECT_THAT(events_, ElementsAre(Field(&Event::kind, ISOPROF_EVENT_FLOW_BEGIN),
                                   Field(&Event::kind, ISOPROF_EVENT_FLOW_END)));
  EXPECT_THAT(events_, testing::Each(Field(&Event::async_id, 7)));
  VisitEvents(handler);
  EXPECT_THAT(events_, ElementsAre(Field(&Event::isolate_name, "handler")));
  Names ends;
  for (const TraceEvent& event : Write().events) {
    if (event.phase != "X") ends.push_back(event.phase + " " + event.track);
  }
  EXPECT_THAT(ends, ElementsAre(testing::StartsWith("s sender"), testing::StartsWith("f handler")));
}

TEST_F(Embedding, ASpanIsSuspendedWithItsFiberAndResumedOnAnotherThread) {
  START(.backend = ISOPROF_BACKEND_NONE);
  isoprof_suspended_span suspended;
  const isoprof_span span = isoprof_span_begin(isoprof_stream_get("vm"), isoprof_intern("job"));
  WorkA(1);
  isoprof_span_suspend(span, &suspended);
  const int64_t suspended_ns = isoprof_now();
  WorkA(2);
  const int64_t resumed_ns = isoprof_now();
  std::thread([&] {
    EXPECT_OK(isoprof_thread_register("other"));
    WorkA(1);
    isoprof_span_end(isoprof_span_resume(&suspended));
  }).join();

  VisitEvents();
  std::map<uint32_t, std::vector<Event>> by_kind;
  for (const Event& event : events_) by_kind[event.kind].push_back(event);
  const std::vector<Event>& stretches = by_kind[ISOPROF_EVENT_SPAN];
  ASSERT_THAT(stretches,
              ElementsAre(Field(&Event::thread_name, "main"), Field(&Event::thread_name, "other")));
  EXPECT_LT(stretches[0].time_ns + stretches[0].duration_ns, suspended_ns + kMs / 10);
  EXPECT_GT(stretches[1].time_ns, resumed_ns);
  EXPECT_THAT(by_kind[ISOPROF_EVENT_ASYNC_BEGIN],
              ElementsAre(Field(&Event::time_ns, stretches[0].time_ns)));
  EXPECT_THAT(by_kind[ISOPROF_EVENT_ASYNC_END], ElementsAre(Field(&Event::thread_name, "other")));
  EXPECT_THAT(events_, testing::Each(Field(&Event::name, "job")));
}

TEST_F(Embedding, ACallbackGetsWhatAFileWouldHoldAndMayGiveUp) {
  START(.backend = ISOPROF_BACKEND_NONE);
  Instant("vm", "marked");
  std::string bytes;
  isoprof_write_options options{.size = sizeof options, .write_data = &bytes};
  options.write = [](const void* data, size_t size, void* into) {
    return static_cast<std::string*>(into)->append(static_cast<const char*>(data), size), true;
  };
  EXPECT_OK(isoprof_write_with("only a name.json", &options));
  EXPECT_FALSE(std::filesystem::exists("only a name.json"));
  std::ofstream("copy.json") << bytes;
  EXPECT_THAT(Trace("copy.json").EventNames(), ElementsAre("marked"));
  options.write = [](const void*, size_t, void*) { return false; };
  EXPECT_NE(isoprof_write_with("only a name.json", &options), ISOPROF_OK);
}

TEST_F(Embedding, BytesWithALengthServeAsStrings) {
  const char* first = isoprof_temp_text("onetwo", 3);
  const char* second = isoprof_temp_text("two!", 3);
  EXPECT_EQ(isoprof_intern(first), isoprof_intern("one"));
  EXPECT_STREQ(second, "two");
  const std::string long_text(5000, 'x');
  EXPECT_EQ(isoprof_intern(isoprof_temp_text(long_text.data(), long_text.size())),
            isoprof_intern(long_text.substr(0, 1024).c_str()));
}

TEST_F(Embedding, GeneratedCodeHasItsFileAndLines) {
  const isoprof_code_line lines[] = {{1, 42}, {0, 40}};
  isoprof_code_add_with_source(reinterpret_cast<const void*>(WorkA), kFunctionBytes, "compiled",
                               "app.toy", lines, std::size(lines));
  START();
  UntilSampled(30 * kMs);
  NameSet places;
  for (const Sample& sample : In("compiled"))
    places.insert(sample.frames[0].file + ":" + std::to_string(sample.frames[0].line));
  places.erase("app.toy:40");
  EXPECT_THAT(places, ElementsAre("app.toy:42"));
  isoprof_code_remove(reinterpret_cast<const void*>(WorkA));
}

TEST_F(Embedding, TagsOfSingleRequestsFillNoTable) {
  for (int i = 0; i < 300'000; ++i) {
    const isoprof_name name = isoprof_intern_brief(("early " + std::to_string(i)).c_str());
    ASSERT_NE(name, 0U) << i;
    isoprof_release_brief(name);
  }
  const isoprof_isolate isolate = isoprof_isolate_create("server");
  START();
  int requests = 0;
  UntilSampled(60 * kMs, [&] {
    const bool is_a = ++requests % 2 == 0;
    const isoprof_name tag =
        isoprof_intern_brief(((is_a ? "A " : "B ") + std::to_string(requests)).c_str());
    isoprof_isolate_set_user_tag(isolate, tag);
    WorkIn(isolate, is_a ? WorkA : WorkB);
    isoprof_isolate_set_user_tag(isolate, 0);
    isoprof_release_brief(tag);
  });
  const NameSet tags = Distinct(In("WorkA"), &Sample::user_tag);
  EXPECT_GT(tags.size(), 2U) << kStatistical;
  EXPECT_THAT(tags, testing::Each(testing::StartsWith("A ")));
  EXPECT_THAT(Distinct(In("WorkB"), &Sample::user_tag), testing::Each(testing::StartsWith("B ")));
}

TEST_F(Embedding, AnEmptyRecordingSaysWhy) {
  isoprof_sampling_disable();
  START();
  WorkA(5);
  EXPECT_OK(isoprof_write("empty.json"));
  isoprof_sampling_enable();
  EXPECT_THAT(isoprof_last_error(), HasSubstr("had sampling disabled"));
  std::ostringstream text;
  text << std::ifstream("empty.json").rdbuf();
  EXPECT_THAT(text.str(), HasSubstr("had sampling disabled"));

  UntilSampled(5 * kMs);
  EXPECT_OK(isoprof_write("filled.json"));
  text.str("");
  text << std::ifstream("filled.json").rdbuf();
  EXPECT_THAT(text.str(), testing::Not(HasSubstr("no samples")));
}

}  // namespace
}  // namespace contract
