// One spelling for Debian 12's libdwarf (20210528) and for the numbered versions that followed.
#ifndef CPROF_DWARF_LIBDWARF_COMPAT_H
#define CPROF_DWARF_LIBDWARF_COMPAT_H

#include <dwarf.h>
#include <libdwarf.h>

#ifdef DW_LIBDWARF_VERSION

// Whether DWARF 5 line sequences start in file 0, where the standard says 1.
#define LIBDWARF_STARTS_IN_FILE_ZERO 0

typedef Dwarf_Obj_Access_Interface_a compat_interface;
typedef Dwarf_Obj_Access_Methods_a compat_methods;
typedef Dwarf_Obj_Access_Section_a compat_section;
typedef Dwarf_Unsigned compat_section_index;
typedef Dwarf_Small compat_byte_order;

#define COMPAT_LITTLE_ENDIAN DW_END_little
#define COMPAT_BIG_ENDIAN DW_END_big
#define COMPAT_METHOD(name) om_##name
#define COMPAT_SECTION_FIELD(name) as_##name
#define compat_finish(debug) dwarf_object_finish(debug)

#else

#define LIBDWARF_STARTS_IN_FILE_ZERO 1

typedef Dwarf_Obj_Access_Interface compat_interface;
typedef Dwarf_Obj_Access_Methods compat_methods;
typedef Dwarf_Obj_Access_Section compat_section;
typedef Dwarf_Half compat_section_index;
typedef Dwarf_Endianness compat_byte_order;

#define COMPAT_LITTLE_ENDIAN DW_OBJECT_LSB
#define COMPAT_BIG_ENDIAN DW_OBJECT_MSB
#define COMPAT_METHOD(name) name
#define COMPAT_SECTION_FIELD(name) name
#define compat_finish(debug) dwarf_object_finish(debug, NULL)

#endif

#endif
