// Who is sampled, and under which isolate and tags.
#include <atomic>
#include <condition_variable>
#include <ctime>
#include <thread>

#include "tests/contract/support.h"

namespace contract {
namespace {

using testing::IsEmpty;

class Threads : public Contract {};
class Isolates : public Contract {};

// Each test of what is not sampled does as much of WorkB there as it does of WorkA where it is.
void ExpectOnlyWorkA() {
  const Samples samples = Buffered();
  EXPECT_GE(Weight(In("WorkA", samples)), 10 * kMs) << kStatistical;
  EXPECT_EQ(In("WorkB", samples).size(), 0U);
}

TEST_F(Threads, OnlyRegisteredOnesAreSampled) {
  START();
  const char* asked = std::getenv("ISOPROF_BACKEND");
  const std::string active = isoprof_active_backend() == ISOPROF_BACKEND_BPF ? "bpf" : "fallback";
  EXPECT_THAT(asked ? asked : "auto",
              testing::AnyOf(testing::StrEq("auto"), testing::StrEq(active)));
  UntilSampled(50 * kMs, [] {
    std::thread(WorkB, 2).join();
    std::thread([] {
      isoprof_set_vm_tag(isoprof_intern("known, but not registered")), WorkB(2);
    }).join();
    EXPECT_OK(isoprof_thread_register("registered"));
    WorkA(4);
    isoprof_thread_unregister();
    WorkB(2);
  });
  ExpectOnlyWorkA();
}

TEST_F(Threads, RegisteringAgainUpdatesTheNameAndDoesNotNest) {
  EXPECT_OK(isoprof_thread_register("first"));
  START();
  UntilSampled(20 * kMs);
  EXPECT_EQ(Distinct(Buffered(), &Sample::thread_name), NameSet{"first"});
  EXPECT_OK(isoprof_thread_register("second"));
  EXPECT_OK(isoprof_thread_register(nullptr));
  UntilSampled(20 * kMs);
  EXPECT_EQ(Buffered().back().thread_name, "second");
  isoprof_thread_unregister();
  WorkB(20);
  ExpectOnlyWorkA();
}

TEST_F(Threads, OneThatExitsUnregisteredLeavesNothingBehind) {
  const isoprof_isolate isolate = isoprof_isolate_create("left");
  START();
  std::thread([&] {
    isoprof_isolate_enter(isolate);
    isoprof_set_vm_tag(isoprof_intern("stale"));
    isoprof_frame_push(isoprof_intern("stale"), nullptr);
    isoprof_span_begin_text(isoprof_stream_get("vm"), "abandoned");
    isoprof_sampling_disable();
  }).join();
  std::thread([] {
    EXPECT_OK(isoprof_thread_register("next"));
    UntilSampled(20 * kMs);
  }).join();
  const Samples samples = In("WorkA");
  EXPECT_EQ(Distinct(samples, &Sample::isolate_name), NameSet{""});
  EXPECT_EQ(Distinct(samples, &Sample::vm_tag), NameSet{""});
  EXPECT_THAT(In("stale", samples), IsEmpty());
  EXPECT_GE(isoprof_idle_time(isolate), 10 * kMs);
  EXPECT_EQ(Write().Only("abandoned").args, R"({"unfinished":true})");
}

TEST_F(Threads, DisablingNests) {
  EXPECT_OK(isoprof_thread_register("main"));
  START();
  UntilSampled(50 * kMs, [] {
    isoprof_sampling_disable();
    isoprof_sampling_disable();
    WorkB(1);
    isoprof_sampling_enable();
    WorkB(1);
    isoprof_sampling_enable();
    WorkA(2);
  });
  ExpectOnlyWorkA();
}

// By the thread's clock, since under an emulator the same steps take unequal times. What it does
// too much stays in `owed_ns`, and is taken off the next turn.
void WorkFor(int64_t time_ns, void (*work)(int), int64_t& owed_ns) {
  const auto used_ns = [] {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 * kMs + used.tv_nsec;
  };
  const int64_t end_ns = used_ns() + owed_ns + time_ns;
  while ((owed_ns = end_ns - used_ns()) > 0) work(2);
}

// Two threads run the isolates at 3:1 until so much time is sampled. Returns the number of turns.
int Hop(isoprof_isolate heavy, isoprof_isolate light, int64_t time_ns) {
  const isoprof_stream stream = isoprof_stream_get("vm");
  // One turn at a time, so that the isolates do not slow each other unequally. On a busy machine
  // the fallback's samples come late by a part of a millisecond, so turns are long beside that.
  std::mutex mutex;
  std::condition_variable changed;
  int turn = 0;
  int64_t heavy_owes_ns = 0;
  int64_t light_owes_ns = 0;
  bool done = false;
  const auto take_turns = [&](int thread) {
    std::unique_lock lock(mutex);
    for (;; changed.notify_all()) {
      changed.wait(lock, [&] { return done || (turn + 1) / 2 % 2 == thread; });
      if (done) return;
      const bool is_heavy = turn++ % 2 == 0;
      const isoprof_scope scope = isoprof_isolate_enter(is_heavy ? heavy : light);
      const isoprof_span span = isoprof_span_begin_text(stream, is_heavy ? "WorkA" : "WorkB");
      is_heavy ? WorkFor(48 * kMs, WorkA, heavy_owes_ns) : WorkFor(16 * kMs, WorkB, light_owes_ns);
      isoprof_span_end(span);
      isoprof_isolate_exit(scope);
      done = !is_heavy && (SampledTime() >= time_ns || turn > 10'000);
    }
  };
  std::thread first(take_turns, 0);
  std::thread second(take_turns, 1);
  first.join();
  second.join();
  return turn;
}

TEST_F(Isolates, TwoThatHopBetweenTwoThreadsComeOutThreeToOne) {
  const isoprof_isolate heavy = isoprof_isolate_create("heavy");
  const isoprof_isolate light = isoprof_isolate_create("light");
  START(.period_us = 250);
  Hop(heavy, light, 2500 * kMs);
  EXPECT_OK(isoprof_stop());
  EXPECT_NEAR(static_cast<double>(SampledTime(heavy)) / SampledTime(light), 3, 0.15)
      << kStatistical;
}

TEST_F(Isolates, EachSampleOfTwoThatHopIsInItsOwnAndInItsSpan) {
  const isoprof_isolate heavy = isoprof_isolate_create("heavy");
  const isoprof_isolate light = isoprof_isolate_create("light");
  START(.recorder = ISOPROF_RECORDER_STREAM, .period_us = 250, .on_event = KeepEvent,
        .on_event_data = this);
  const int turn = Hop(heavy, light, 800 * kMs);
  EXPECT_OK(isoprof_stop());

  ASSERT_EQ(events_.size(), static_cast<size_t>(turn));
  std::map<int64_t, const Event*> spans_by_end;
  for (const Event& span : events_) spans_by_end[span.time_ns + span.duration_ns] = &span;
  const Samples samples = Buffered();
  for (const auto& [function, isolate] : {std::pair("WorkA", "heavy"), {"WorkB", "light"}}) {
    std::set<uint32_t> tids;
    for (const Sample& sample : In(function, samples)) {
      ASSERT_EQ(sample.isolate_name, isolate);
      ASSERT_EQ(sample.role, ISOPROF_ROLE_MUTATOR);
      ASSERT_LE(sample.time_ns, spans_by_end.rbegin()->first);
      const Event& span = *spans_by_end.lower_bound(sample.time_ns)->second;
      ASSERT_GE(sample.time_ns, span.time_ns);
      ASSERT_EQ(std::tie(span.name, span.isolate_name, span.tid),
                std::tuple(function, isolate, sample.tid));
      tids.insert(sample.tid);
    }
    EXPECT_EQ(tids.size(), 2U);
  }
}

TEST_F(Isolates, EnteringNests) {
  const isoprof_isolate outer = isoprof_isolate_create("outer");
  const isoprof_isolate inner = isoprof_isolate_create("inner");
  START();
  isoprof_isolate_enter(outer);
  UntilSampled(60 * kMs, [&] { WorkIn(inner, WorkB), WorkA(1); });
  isoprof_isolate_destroy(inner);
  EXPECT_EQ(Distinct(In("WorkA"), &Sample::isolate_name), NameSet{"outer"});
  EXPECT_EQ(Distinct(In("WorkB"), &Sample::isolate_name), NameSet{"inner"});
}

TEST_F(Isolates, AHelperIsSampledBesideTheMutatorWithoutItsUserTag) {
  const isoprof_isolate isolate = isoprof_isolate_create("vm");
  const isoprof_name gc = isoprof_intern("GC");
  const isoprof_name request = isoprof_intern("request");
  isoprof_isolate_set_user_tag(isolate, request);
  START();
  const auto both_were_sampled = [&] {
    return std::min(isoprof_sampled_time(isolate, gc, 0),
                    isoprof_sampled_time(isolate, 0, request)) >= 20 * kMs;
  };
  std::thread helper([&] {
    isoprof_isolate_enter_as_helper(isolate);
    isoprof_set_vm_tag(gc);
    Until(both_were_sampled, [] { WorkB(1); });
  });
  Until(both_were_sampled, [&] { WorkIn(isolate, WorkA); });
  helper.join();
  std::set<std::string> seen;
  for (const char* function : {"WorkA", "WorkB"}) {
    for (const Sample& sample : In(function, Buffered(isolate))) {
      seen.insert(std::string(function) +
                  (sample.role == ISOPROF_ROLE_HELPER ? " helper " : " mutator ") + sample.vm_tag +
                  "/" + sample.user_tag);
    }
  }
  EXPECT_EQ(seen, (NameSet{"WorkA mutator /request", "WorkB helper GC/"}));
}

void HelpWith(isoprof_isolate isolate, void (*work)(int)) {
  const isoprof_scope scope = isoprof_isolate_enter_as_helper(isolate);
  work(1);
  isoprof_isolate_exit(scope);
}

TEST_F(Isolates, ProfilingCanBeSwitchedOffForOne) {
  const isoprof_isolate switched = isoprof_isolate_create("switched");
  const isoprof_isolate other = isoprof_isolate_create("other");
  START();
  UntilSampled(60 * kMs, [&] {
    isoprof_isolate_set_profiling(switched, false);
    WorkIn(switched, WorkB);
    HelpWith(switched, WorkB);
    WorkIn(other, WorkA);
    isoprof_isolate_set_profiling(switched, true);
    WorkIn(switched, WorkA);
  });
  ExpectOnlyWorkA();
  EXPECT_EQ(Distinct(In("WorkA"), &Sample::isolate_name), (NameSet{"other", "switched"}));
}

TEST_F(Isolates, APausedOneGivesOnlyItsHelpersSamples) {
  const isoprof_isolate isolate = isoprof_isolate_create("vm");
  START();
  UntilSampled(60 * kMs, [&] {
    isoprof_isolate_set_paused(isolate, true);
    WorkIn(isolate, WorkB);
    HelpWith(isolate, WorkA);
    isoprof_isolate_set_paused(isolate, false);
    WorkIn(isolate, WorkA);
  });
  ExpectOnlyWorkA();
  std::set<uint32_t> roles;
  for (const Sample& sample : In("WorkA")) roles.insert(sample.role);
  EXPECT_THAT(roles, testing::ElementsAre(ISOPROF_ROLE_MUTATOR, ISOPROF_ROLE_HELPER));
}

TEST_F(Isolates, IdleTimeAccruesWhileUnpausedAndWithoutAMutator) {
  const isoprof_isolate isolate = isoprof_isolate_create("vm");
  const auto expect_idle = [&](bool idle, const char* when) {
    const int64_t outer_ns = isoprof_now();
    const int64_t before_ns = isoprof_idle_time(isolate);
    const int64_t inner_ns = isoprof_now();
    Until([&] { return isoprof_now() - inner_ns >= 20 * kMs; }, [] {});
    const int64_t accrued_ns = isoprof_idle_time(isolate) - before_ns;
    EXPECT_GE(accrued_ns, (idle ? 20 * kMs : 0) - 2 * kMs) << when;
    EXPECT_LE(accrued_ns, (idle ? isoprof_now() - outer_ns : 0) + 2 * kMs) << when;
  };
  expect_idle(true, "new");
  const isoprof_scope scope = isoprof_isolate_enter(isolate);
  expect_idle(false, "with a mutator");
  isoprof_isolate_exit(scope);
  isoprof_isolate_set_paused(isolate, true);
  expect_idle(false, "paused");
  isoprof_isolate_set_paused(isolate, false);
  isoprof_isolate_set_profiling(isolate, false);
  expect_idle(false, "not profiled");
  isoprof_isolate_set_profiling(isolate, true);
  isoprof_isolate_enter_as_helper(isolate);
  expect_idle(true, "with a helper");
}

TEST_F(Isolates, TimeForEachTagIsTheSumOfItsSamples) {
  const isoprof_isolate isolate = isoprof_isolate_create("vm");
  const isoprof_isolate other = isoprof_isolate_create("other");
  const isoprof_name gc = isoprof_intern("GC");
  const isoprof_name login = isoprof_intern("login");
  START();
  const auto each_was_sampled = [&] {
    return std::min({isoprof_sampled_time(isolate, gc, 0), isoprof_sampled_time(isolate, 0, login),
                     isoprof_sampled_time(other, gc, ISOPROF_ANY_TAG)}) >= 15 * kMs;
  };
  Until(each_was_sampled, [&] {
    EXPECT_EQ(isoprof_set_vm_tag(gc), 0U);
    WorkIn(isolate, WorkA);
    WorkIn(other, WorkA);
    EXPECT_EQ(isoprof_set_vm_tag(0), gc);
    EXPECT_EQ(isoprof_isolate_set_user_tag(isolate, login), 0U);
    WorkIn(isolate, WorkB);
    EXPECT_EQ(isoprof_isolate_set_user_tag(isolate, 0), login);
  });
  EXPECT_OK(isoprof_stop());

  const Samples samples = Buffered();
  EXPECT_EQ(Distinct(In("WorkA", samples), &Sample::vm_tag), NameSet{"GC"});
  EXPECT_EQ(Distinct(In("WorkA", samples), &Sample::user_tag), NameSet{""});
  EXPECT_EQ(Distinct(In("WorkB", samples), &Sample::vm_tag), NameSet{""});
  EXPECT_EQ(Distinct(In("WorkB", samples), &Sample::user_tag), NameSet{"login"});
  const auto weight_with = [](Samples some, std::string Sample::*tag, const char* value) {
    std::erase_if(some, [&](const Sample& sample) { return sample.*tag != value; });
    return Weight(some);
  };
  EXPECT_EQ(SampledTime(), Weight(samples));
  EXPECT_EQ(SampledTime(other), Weight(Buffered(other)));
  EXPECT_EQ(isoprof_sampled_time(0, gc, ISOPROF_ANY_TAG),
            weight_with(samples, &Sample::vm_tag, "GC"));
  EXPECT_EQ(isoprof_sampled_time(isolate, gc, ISOPROF_ANY_TAG),
            weight_with(Buffered(isolate), &Sample::vm_tag, "GC"));
  EXPECT_EQ(isoprof_sampled_time(isolate, ISOPROF_ANY_TAG, login),
            weight_with(samples, &Sample::user_tag, "login"));
  EXPECT_EQ(isoprof_sampled_time(other, ISOPROF_ANY_TAG, login), 0);
}

}  // namespace
}  // namespace contract
