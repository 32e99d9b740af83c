// Uses all of isoprof.hpp, in whichever form the file that includes this has chosen.
#pragma once

#include <isoprof/isoprof.hpp>

// Calls `inside` from the innermost scope. Returns how many counted arguments were evaluated.
static int UseEverything(void (*inside)(isoprof_isolate)) {
  int evaluated = 0;
  const auto counted = [&](int value) { return ++evaluated, value; };
  const std::string url = "a.js";

  const isoprof::Library library;
  const isoprof::ThreadScope thread("thread");
  isoprof::OwnedIsolate isolate;
  isolate = isoprof::OwnedIsolate("page");
  {
    const isoprof::HelperScope helping(isolate);
    const isoprof::NoSamplingScope unsampled;
    const isoprof::FrameScope frame(isoprof::Intern("f", "f.js", 1));
    frame.SetLine(2);
    const isoprof::SpanScope one_off(0, url.c_str());
    one_off.AddArg(0, 1);
  }
  const isoprof::MutatorScope running(isolate);
  ISOPROF_VM_TAG("vm");
  ISOPROF_USER_TAG(isolate, "user");
  ISOPROF_FRAME("frame");
  ISOPROF_SPAN("test", "outer");
  ISOPROF_SPAN("test", "inner", "int", counted(7), "float", 0.5, "url", url, "text", "literal",
               "view", std::string_view(url).substr(0, 1));
  ISOPROF_INSTANT("test", "instant", "int", counted(8));
  ISOPROF_COUNTER("test", "counter", counted(9));
  const uint64_t id = isoprof::NewAsyncId();
  ISOPROF_ASYNC_BEGIN("test", "begin", id, "url", url + "?temporary");
  ISOPROF_ASYNC_INSTANT("test", "step", id);
  ISOPROF_ASYNC_END("test", "end", id, "ok", true);
  ISOPROF_FLOW_BEGIN("test", "message", id, "bytes", 1);
  ISOPROF_FLOW_END("test", "message", id);
  isoprof::RequestSnapshot("test");
  inside(isolate);
  return evaluated;
}
