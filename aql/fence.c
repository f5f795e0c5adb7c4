#include "aql/fence.h"

struct fence_epoch fence_epoch = {.count = 1};
