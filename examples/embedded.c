/* A C program with Aquila linked in. It needs no header of ROCm's and no C++:
 *
 *   cc embedded.c $(pkg-config --cflags --libs aquila) -o embedded && ./embedded saxpy.co
 */
#include <aquila/aquila.h>
#include <aquila/hip.h>

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

enum {
    COUNT = 10000,
    BLOCK = 256
};

static void check(hipError_t error, const char *call)
{
    if (error != hipSuccess) {
        (void)fprintf(stderr, "%s: %s\n", call, aquila_last_error_message());
        exit(EXIT_FAILURE);
    }
}

static void *upload(const float *values)
{
    void *device = NULL;
    CHECK(hipMalloc(&device, COUNT * sizeof(float)));
    CHECK(hipMemcpy(device, values, COUNT * sizeof(float), hipMemcpyHostToDevice));
    return device;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: embedded saxpy.co\n", stderr);
        return EXIT_FAILURE;
    }
    hipModule_t module = NULL;
    hipFunction_t saxpy = NULL;
    CHECK(hipModuleLoad(&module, argv[1]));
    CHECK(hipModuleGetFunction(&saxpy, module, "saxpy"));

    static float x[COUNT];
    static float y[COUNT];
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
    void *device_x = upload(x);
    void *device_y = upload(y);
    float a = 3;
    unsigned int count = COUNT;
    void *arguments[] = {&device_y, &device_x, &a, &count};
    CHECK(hipModuleLaunchKernel(saxpy, (COUNT + BLOCK - 1) / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL,
                                arguments, NULL));
    CHECK(hipMemcpy(y, device_y, sizeof(y), hipMemcpyDeviceToHost));
    CHECK(hipFree(device_x));
    CHECK(hipFree(device_y));
    CHECK(hipModuleUnload(module));

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += y[i] != (float)(3 * i + 1);
    printf("Aquila %s: %d of %d results differ from the CPU's\n", aquila_version(), wrong, COUNT);
    puts(wrong == 0 ? "PASS" : "FAIL");
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
