// Opens a binary of any format.
#pragma once

#include <memory>
#include <string>

#include "symbols/binary.h"

namespace isoprof {

// Tells ELF, PE and Mach-O apart by their first bytes.
// Reads only the headers, so it is cheap; the rest is read on first use. `path` is the file's path
// as its process sees it. The file is untrusted, and may be cut short or rewritten while open.
Result<std::unique_ptr<Binary>> OpenBinary(File file, const std::string& path, FileOpener opener);
Result<std::unique_ptr<Binary>> OpenSharedBinary(std::shared_ptr<const File> file,
                                                 const std::string& path, FileOpener opener);

// The same for an image that has no file, such as the vDSO.
Result<std::unique_ptr<Binary>> OpenBinaryImage(std::string bytes, const std::string& name,
                                                FileOpener opener);

// A Mach-O library as the loader has laid it out in memory, from its header on.
Result<std::unique_ptr<Binary>> OpenLoadedBinary(std::shared_ptr<const ByteSource> memory,
                                                 const std::string& path);

}  // namespace isoprof
