#include "symbols/open/open_binary.h"

#include <utility>

#include "compat/host_arch.h"
#include "symbols/binary_bytes.h"
#include "symbols/elf/elf_binary.h"
#include "symbols/macho/macho_binary.h"
#include "symbols/pe/pe_binary.h"

namespace isoprof {
namespace {

Result<std::unique_ptr<Binary>> OpenByMagic(const BinaryBytes& bytes, const std::string& path,
                                            FileOpener opener) {
  const std::string magic = bytes.Read(0, 4);
  if (magic == "\177ELF") return OpenElf(bytes, path, std::move(opener));
  if (magic.starts_with("MZ")) return OpenPe(bytes, path, std::move(opener));
  if (magic == "\xcf\xfa\xed\xfe" || magic.starts_with("\xca\xfe\xba"))
    return OpenMachO(bytes, path, HostArch());
  return Unreadable(path, "it is not an ELF, PE or Mach-O file");
}

}  // namespace

Result<std::unique_ptr<Binary>> OpenBinary(File file, const std::string& path, FileOpener opener) {
  return OpenSharedBinary(std::make_shared<const File>(std::move(file)), path, std::move(opener));
}

Result<std::unique_ptr<Binary>> OpenSharedBinary(std::shared_ptr<const File> file,
                                                 const std::string& path, FileOpener opener) {
  ISOPROF_ASSIGN(const BinaryBytes bytes, BinaryBytes::Of(std::move(file)));
  return OpenByMagic(bytes, path, std::move(opener));
}

Result<std::unique_ptr<Binary>> OpenBinaryImage(std::string bytes, const std::string& name,
                                                FileOpener opener) {
  return OpenByMagic(BinaryBytes(std::move(bytes)), name, std::move(opener));
}

Result<std::unique_ptr<Binary>> OpenLoadedBinary(std::shared_ptr<const ByteSource> memory,
                                                 const std::string& path) {
  return OpenLoadedMachO(BinaryBytes(std::move(memory), INT64_MAX), path);
}

}  // namespace isoprof
