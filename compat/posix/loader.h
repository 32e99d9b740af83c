// What preload.h needs to know of each system's dynamic loader.
#pragma once

#include <string>

namespace isoprof {

// Such as "is statically linked". Empty if nothing is known to stand in the way.
std::string WhyLoaderRefuses(const std::string& path);

struct LoaderFacts {
  const char* variable;     // the list of libraries to load first
  const char* separators;   // in that list
  const char* remedy;       // for a program that it refuses, besides linking libisoprof
  const char* prefix = "";  // for the library's absolute path
};
LoaderFacts FactsOfLoader();

}  // namespace isoprof
