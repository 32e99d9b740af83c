#include "export/export.h"

#include "base/text.h"
#include "export/chrome/chrome.h"
#include "export/folded/folded.h"
#include "export/page/html.h"
#include "export/perfetto/perfetto.h"
#include "export/pprof/pprof.h"
#include "export/shared/gzip_sink.h"
#include "store/file/writer.h"

namespace isoprof {
namespace {

struct Extension {
  std::string_view text;
  Format format;
  std::string_view purpose;  // empty if it is that of the next one
};
constexpr Extension kExtensions[] = {
    {".isoprof", Format::kRecording, "the recording"},
    {".json", Format::kChrome},
    {".json.gz", Format::kChromeGzip, "Chrome trace"},
    {".pftrace", Format::kPerfetto, "Perfetto trace"},
    {".pb.gz", Format::kPprof},
    {".pprof", Format::kPprof, "pprof"},
    {".folded", Format::kFolded, "for flame graphs"},
    {".html", Format::kHtml, "a page for a browser"},
};

Status WriteRecording(const Profile& profile, ByteSink& out) {
  const auto writer = RecordingWriter::Create(out, profile.info().measure.unit, profile.cores());
  ISOPROF_TRY(profile.Replay(*writer));
  return writer->Finish();
}

// As one word of a shell command.
std::string Quoted(std::string_view path) {
  const std::string text = Printable(path);
  if (text.find_first_of(" !\"#$&'()*;<>?[]`{|}") == std::string::npos) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

Result<Format> FormatOfPath(std::string_view path) {
  const std::string lower = AsciiLower(path);
  std::string known;
  for (const Extension& extension : kExtensions) {
    if (lower.ends_with(extension.text)) return extension.format;
    known.append(known.empty() ? "" : ", ").append(extension.text);
  }
  return Error{"cannot tell the format of '" + Printable(path) +
               "' from its extension; use one of " + known};
}

std::string DescribeFormats() {
  std::string text;
  for (const Extension& extension : kExtensions) {
    text.append(text.ends_with(')') ? ", " : "").append(extension.text);
    text += extension.purpose.empty() ? " or " : " (" + std::string(extension.purpose) + ")";
  }
  return text;
}

std::string HowToOpen(Format format, std::string_view path) {
  switch (format) {
    case Format::kRecording:
      return "isoprof report " + Quoted(path);
    case Format::kChrome:
    case Format::kChromeGzip:
      return "load it in the Performance panel of Chrome DevTools, or at ui.perfetto.dev";
    case Format::kPerfetto:
      return "load it at ui.perfetto.dev";
    case Format::kPprof:
      return "go tool pprof -http=localhost: " + Quoted(path);
    case Format::kHtml:
      return "open it in a browser";
    case Format::kFolded:
      break;
  }
  return "flamegraph.pl " + Quoted(path) + " > flame.svg, or load it at speedscope.app";
}

Result<std::vector<std::string>> Export(const Profile& profile, Format format, ByteSink& out,
                                        const ExportOptions& options) {
  std::vector<std::string> warnings;
  const bool has_only_events = profile.totals().samples == 0 && profile.totals().events != 0;
  if (has_only_events && (format == Format::kPprof || format == Format::kFolded)) {
    warnings.emplace_back(
        "there are events and no samples, and pprof and folded files hold only samples; export a "
        ".pftrace to see the events");
  }
  const auto write_chrome = [&](ByteSink& sink) -> Status {
    ISOPROF_ASSIGN(warnings, WriteChromeTrace(profile, options.per_thread, sink));
    return {};
  };
  switch (format) {
    case Format::kRecording:
      ISOPROF_TRY(WriteRecording(profile, out));
      break;
    case Format::kChrome:
      ISOPROF_TRY(write_chrome(out));
      break;
    case Format::kChromeGzip:
      ISOPROF_TRY(WithGzip(out, profile.cores(), write_chrome));
      break;
    case Format::kPerfetto:
      return WritePerfettoTrace(profile, options.per_thread, out);
    case Format::kPprof:
      ISOPROF_TRY(WithGzip(out, profile.cores(), [&](ByteSink& sink) {
        return WritePprof(profile, sink, options.fleet_labels);
      }));
      break;
    case Format::kFolded:
      ISOPROF_TRY(WriteFolded(profile, out));
      break;
    case Format::kHtml:
      ISOPROF_TRY(WritePage(profile, out));
      break;
  }
  return warnings;
}

}  // namespace isoprof
