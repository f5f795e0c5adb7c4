/* ABI 5 and 6 export hiprtc, whose work is done by the system's libhiprtc. Its types only pass
 * through here, so handles are `void *` and enumerations are `int`. */
#ifndef LIB_ABI_RTC_H
#define LIB_ABI_RTC_H

#include <stddef.h>

#define HIPRTC_SUCCESS 0
#define HIPRTC_ERROR_OUT_OF_MEMORY 1
#define HIPRTC_ERROR_INTERNAL_ERROR 11

/* Returns libhiprtc's function of that name, or prints why there is none and returns NULL. */
void *rtc_find(const char *name);

const char *hiprtcGetErrorString(int result);
int hiprtcVersion(int *major, int *minor);
int hiprtcCreateProgram(void **program, const char *source, const char *name, int header_count,
                        const char **headers, const char **header_names);
int hiprtcDestroyProgram(void **program);
int hiprtcAddNameExpression(void *program, const char *expression);
int hiprtcCompileProgram(void *program, int option_count, const char **options);
int hiprtcGetLoweredName(void *program, const char *expression, const char **name);
int hiprtcGetProgramLog(void *program, char *log);
int hiprtcGetProgramLogSize(void *program, size_t *size);
int hiprtcGetCode(void *program, char *code);
int hiprtcGetCodeSize(void *program, size_t *size);
int hiprtcGetBitcode(void *program, char *bitcode);
int hiprtcGetBitcodeSize(void *program, size_t *size);
int hiprtcLinkCreate(unsigned int option_count, int *options, void **option_values, void **link);
int hiprtcLinkAddFile(void *link, int type, const char *path, unsigned int option_count,
                      int *options, void **option_values);
int hiprtcLinkAddData(void *link, int type, void *image, size_t size, const char *name,
                      unsigned int option_count, int *options, void **option_values);
int hiprtcLinkComplete(void *link, void **code, size_t *size);
int hiprtcLinkDestroy(void *link);

#endif
