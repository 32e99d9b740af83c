// One recording of this process by itself. Its thread drives the Recorder, and others hand it work
// through Run(). The caller makes one call at a time.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "api/recording/host_records.h"
#include "api/recording/snapshot.h"

namespace isoprof {

class SelfRecording final : private Driver {
 public:
  SelfRecording(Settings settings, VmTables& tables, Subscriptions& subscriptions);
  ~SelfRecording() override;

  Status OpenFiles();
  Status Start();
  // Also completes the stream's file. Fails if the recording had ended early.
  Status Stop();

  static bool OnItsThread();
  // Until Stop(), even if the recording has ended early.
  bool running() const { return thread_.joinable(); }
  const std::string& backend_name() const { return backend_name_; }

  bool has_events() const { return records_.has_events(); }
  Unit unit() const { return records_.unit(); }

  // For a running recording. Fails if it has ended early.
  Status WithRecorder(const std::function<Status(Recorder&)>& work);
  // Also for a running one: returns once the callbacks have had every sample taken so far.
  void CallBackNow() noexcept;
  // These two are up to date as of the call, or as of the recording's end.
  Result<Snapshot> TakeSnapshot();
  Status CopySamples(Definitions& definitions, std::vector<Sample>& samples);

 private:
  bool GoesOn(Recorder& recorder) override;
  Result<int64_t> BeforeFinish(Recorder& recorder) override;
  void AfterFinish(Recorder& recorder) override;

  void Serve() noexcept;
  // Has the recorder's thread do `work`. Returns false if that thread has ended instead.
  bool Run(const std::function<void(Recorder&)>& work);
  // Has the recorder's thread do `prepare`, if it still runs, and then reads the rings on this one.
  Status ReadRings(const std::function<void(Recorder&)>& prepare,
                   const std::function<void(RecordStore&)>& read);
  Error EndedEarly() const;
  // Empty if it has what it was started for.
  std::string WhyEmpty() const;

  Settings settings_;
  VmTables& tables_;
  Subscriptions& subscriptions_;
  HostRecords records_;
  std::unique_ptr<Recorder> recorder_;
  std::string backend_name_;
  // The recorder's thread sets these two before it stops serving.
  Status outcome_;
  std::optional<std::string> why_empty_;

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void(Recorder&)>* work_ = nullptr;
  bool stopping_ = false;
  bool serving_ = false;
  std::thread thread_;
};

}  // namespace isoprof
