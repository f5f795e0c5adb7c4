/* HIP's device headers, precompiled, which MIOpen before 6.3 can hand to the compiler. */
#ifndef LIB_MODULE_PRECOMPILED_HEADER_H
#define LIB_MODULE_PRECOMPILED_HEADER_H

#include "base/bytes.h"

/* Only the compiler that wrote such a file can read it, so the system's hipcc makes it at the first
 * call. The bytes are never freed. After a failure they are empty, and the reason is printed. */
struct bytes precompiled_header(void);

#endif
