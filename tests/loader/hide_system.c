/* An auditor that keeps the loader from the system's ROCm, as on a machine that has none. */
#include <link.h>
#include <stdlib.h>
#include <string.h>

unsigned int la_version(unsigned int version)
{
    return version;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int flag)
{
    (void)cookie;
    (void)flag;
    const char *own_folder = getenv("OWN_FOLDER");
    if (name[0] == '/' && own_folder && !strstr(name, own_folder) &&
        (strstr(name, "/libhsa-runtime64") || strstr(name, "/libdrm")))
        return NULL;
    return (char *)name;
}
