// The longer texts of each command's help.
#pragma once

namespace isoprof {

constexpr const char* kMainExamples = R"(Examples:
  sudo isoprof record -- python3 app.py   record a program into profile.isoprof
  isoprof report                          see where its time went
  sudo isoprof top --all                  see what the machine is doing now
  isoprof export -o trace.json            make a trace for Chrome's DevTools
  isoprof record --help                   the options of one command)";

constexpr const char* kRecordUsage = R"(isoprof record [OPTIONS] [--] COMMAND...
       isoprof record [OPTIONS] -p PID[,PID...]
       isoprof record [OPTIONS] --cgroup PATH | --name GLOB | --all

Follows threads and children, and writes profile.isoprof unless -o is given.)";

constexpr const char* kRecordExamples = R"(Examples:
  sudo isoprof record -- sqlite3 big.db 'select count(*) from t'
  sudo isoprof record -o trace.json -o run.isoprof -- make -j8
  sudo isoprof record -p 812,907 -d 10s -F 4000
  sudo isoprof record --cgroup postgresql@15-main -d 30s
  sudo isoprof record --all -F 19 --rotate 1m --keep-files 60

The exit code is the command's; 125 if isoprof failed or was misused; 126 or 127
if the command could not run.)";

constexpr const char* kTopUsage = R"(isoprof top [OPTIONS] [--] COMMAND...
       isoprof top [OPTIONS] -p PID[,PID...] | --cgroup PATH | --name GLOB | --all

On a terminal, ? lists the keys, and a command gets no input or output. To a
pipe it prints plain text each second.)";

constexpr const char* kTopExamples = R"(Examples:
  sudo isoprof top --all
  sudo isoprof top --name 'gunicorn*' --by process
  sudo isoprof top -p 812 -d 10s > top.txt)";

constexpr const char* kReportExamples = R"(Examples:
  isoprof report
  isoprof report run.isoprof --tree --thread worker
  isoprof report run.isoprof --by line --from 1.5s --to 3s
  isoprof report run.isoprof --callers --focus '/malloc|free/' --frames all
  isoprof report run.isoprof --slowest 3 --span frame
  isoprof report service.*.isoprof --stalls
  isoprof report run.isoprof --by isolate --json)";

constexpr const char* kExportExamples = R"(Examples:
  isoprof export run.isoprof -o trace.json
  isoprof export run.isoprof -o alpha.folded --isolate alpha
  isoprof export run.isoprof -o start.isoprof -o start.json.gz --to 2s
  isoprof export stripped.isoprof -o named.isoprof --debug-dir build/)";

constexpr const char* kDiffUsage = R"(isoprof diff BEFORE AFTER [OPTIONS]
       isoprof diff --before FILE... --after FILE... [OPTIONS]

All are recordings of the same work. With several a side, the noise is measured.)";

constexpr const char* kDiffExamples = R"(Examples:
  isoprof diff old.isoprof new.isoprof
  isoprof diff --before old-*.isoprof --after new-*.isoprof
  isoprof diff old.isoprof new.isoprof --by thread --from 2s
  isoprof diff old.isoprof new.isoprof -o diff.html
  isoprof diff old.isoprof new.isoprof --fail-above 5% --json

The exit code is 3 if --fail-above is exceeded; 1 if isoprof failed, or if
--fail-above meets a cut file or losses that matter; 2 if isoprof was misused.)";

constexpr const char* kCompareUsage = R"(isoprof compare [OPTIONS] 'BEFORE' 'AFTER'

Both are commands for sh. They run in turns, with no input and their output
discarded, until the answer is clear.)";

constexpr const char* kCompareExamples = R"(Examples:
  sudo isoprof compare './app-old input' './app input'
  isoprof compare --fail-above 5% --warmup 1 'node old.js' 'node new.js'
  isoprof compare --runs 10 --prepare 'rm -rf out' 'make -j2' 'make -j2 LTO=1'

The exit codes are those of diff. A command that fails ends the comparison with 1.)";

constexpr const char* kDoctorExamples = R"(Examples:
  isoprof doctor               what works for this user
  sudo isoprof doctor          what works for root
  sudo isoprof doctor -p 812   what can be read of the runtime in process 812)";

constexpr const char* kGenerateExamples = R"(Examples:
  isoprof generate man | man -l -
  source <(isoprof generate bash))";

}  // namespace isoprof
