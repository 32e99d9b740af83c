#include "symbols/dwarf/forms.h"

#include <dwarf.h>

namespace isoprof {

DwarfValue ReadDwarfValue(DwarfCursor& cursor, uint64_t form, DwarfEncoding encoding) {
  using Kind = DwarfValue::Kind;
  const auto fixed = [&](Kind kind, uint64_t size) { return DwarfValue{kind, cursor.Fixed(size)}; };
  const auto skip = [&](uint64_t size) {
    cursor.Skip(size);
    return DwarfValue{};
  };
  if (form == DW_FORM_indirect) form = cursor.Unsigned();
  // clang-format off
  switch (form) {
    case DW_FORM_flag:
    case DW_FORM_data1:          return fixed(Kind::kNumber, 1);
    case DW_FORM_data2:          return fixed(Kind::kNumber, 2);
    case DW_FORM_data4:          return fixed(Kind::kNumber, 4);
    case DW_FORM_data8:          return fixed(Kind::kNumber, 8);
    case DW_FORM_sec_offset:     return fixed(Kind::kNumber, encoding.offset_size);
    case DW_FORM_udata:          return {Kind::kNumber, cursor.Unsigned()};
    case DW_FORM_sdata:          return {Kind::kNumber, static_cast<uint64_t>(cursor.Signed())};
    case DW_FORM_flag_present:   return {Kind::kNumber, 1};
    case DW_FORM_rnglistx:       return {Kind::kRangesIndex, cursor.Unsigned()};

    case DW_FORM_addr:           return fixed(Kind::kAddress, encoding.address_size);
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:         return fixed(Kind::kAddressIndex, form - DW_FORM_addrx1 + 1);
    case DW_FORM_GNU_addr_index:
    case DW_FORM_addrx:          return {Kind::kAddressIndex, cursor.Unsigned()};

    case DW_FORM_strp:           return fixed(Kind::kText, encoding.offset_size);
    case DW_FORM_line_strp:      return fixed(Kind::kLineText, encoding.offset_size);
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:       return fixed(Kind::kSharedText, encoding.offset_size);
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:          return fixed(Kind::kTextIndex, form - DW_FORM_strx1 + 1);
    case DW_FORM_GNU_str_index:
    case DW_FORM_strx:           return {Kind::kTextIndex, cursor.Unsigned()};

    case DW_FORM_ref1:           return fixed(Kind::kUnitReference, 1);
    case DW_FORM_ref2:           return fixed(Kind::kUnitReference, 2);
    case DW_FORM_ref4:           return fixed(Kind::kUnitReference, 4);
    case DW_FORM_ref8:           return fixed(Kind::kUnitReference, 8);
    case DW_FORM_ref_udata:      return {Kind::kUnitReference, cursor.Unsigned()};
    case DW_FORM_GNU_ref_alt:    return fixed(Kind::kSharedReference, encoding.offset_size);
    case DW_FORM_ref_sup4:       return fixed(Kind::kSharedReference, 4);
    case DW_FORM_ref_sup8:       return fixed(Kind::kSharedReference, 8);

    case DW_FORM_block1:         return skip(cursor.Fixed(1));
    case DW_FORM_block2:         return skip(cursor.Fixed(2));
    case DW_FORM_block4:         return skip(cursor.Fixed(4));
    case DW_FORM_block:
    case DW_FORM_exprloc:        return skip(cursor.Unsigned());
    case DW_FORM_ref_sig8:       return skip(8);
    case DW_FORM_data16:         return skip(16);
    case DW_FORM_loclistx:       return {Kind::kAbsent, cursor.Unsigned()};
      // clang-format on

    case DW_FORM_ref_addr:
      return fixed(Kind::kReference,
                   encoding.version == 2 ? encoding.address_size : encoding.offset_size);
    case DW_FORM_string: {
      const DwarfValue text{Kind::kTextInPlace, cursor.offset()};
      cursor.Text();
      return text;
    }
    default:
      cursor.Fail();
      return {};
  }
}

}  // namespace isoprof
