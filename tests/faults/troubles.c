/* Gets into the trouble that its first argument names, so that tests can read what is said of it.
 * usage: troubles SCENE MODULE */
#include "kokkos_name.h"
#include "tests/api/pools/pools.h"
#include "tests/channel.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *module_path;

static hipError_t launch_advect(uint32_t threads, size_t argument_bytes)
{
    static hipFunction_t function;
    hipModule_t module = NULL;
    if (!function) {
        OK(hipModuleLoad(&module, module_path));
        OK(hipModuleGetFunction(&function, module, KOKKOS_NAME));
    }
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &(int){0}, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &argument_bytes, HIP_LAUNCH_PARAM_END};
    return hipModuleLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, NULL, NULL, extra);
}

static void *launch_too_many_threads(void *unused)
{
    require(launch_advect(2048, sizeof(int)) != hipSuccess);
    puts(last_message());
    return unused;
}

/* The first launch has a thread that ends, and so must free its long message. */
static void long_name(void)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, launch_too_many_threads, NULL) == 0);
    pthread_join(thread, NULL);
    OK(launch_advect(1, 0));
    EXPECT(hipErrorLaunchFailure, hipDeviceSynchronize());
}

static void out_of_memory(void)
{
    void *block = NULL;
    /* A pool of host memory takes none of the device's, so the message must leave it out. */
    hipMemPoolProps on_host = pool_properties(0, 0);
    hipMemPool_t pool = NULL;
    on_host.location.type = LOCATION_HOST;
    OK(hipMemPoolCreate(&pool, &on_host));
    OK(hipMallocFromPoolAsync(&block, MIB, pool, NULL));
    OK(hipMalloc(&block, 300 * MIB));
    OK(hipMallocAsync(&block, 128 * MIB, NULL));
    EXPECT(hipErrorOutOfMemory, hipMalloc(&block, 800 * MIB));
    puts(last_message());
    EXPECT(hipErrorOutOfMemory, hipMallocAsync(&block, 800 * MIB, NULL));
    puts(last_message());
}

static void repeats(void)
{
    for (uintptr_t i = 1; i <= 1000; i++) {
        EXPECT(hipErrorInvalidValue, hipFree((void *)(i * 64)));
        EXPECT(hipErrorInvalidDevice, hipSetDevice(i % 500 ? -1 : -2));
    }
}

static void forked(void)
{
    EXPECT(hipErrorInvalidDevice, hipSetDevice(-1));
    EXPECT(hipErrorInvalidDevice, hipSetDevice(-1));
    pid_t child = fork();
    if (child == 0)
        exit(hipSetDevice(0) != hipErrorNotInitialized);
    waitpid(child, NULL, 0);
    printf("%d\n", child);
}

/* It writes to every kind of file once its standard input has ended. */
static void write_late(void)
{
    hipGraph_t graph = NULL;
    OK(hipGraphCreate(&graph, 0));
    puts("ready");
    (void)fflush(stdout);
    (void)getchar();
    for (int i = 0; i < 5000; i++)
        EXPECT(hipErrorInvalidDevice, hipSetDevice(-1));
    /* ROCm 5.2's own header and library lack this call. */
    hipError_t (*draw)(hipGraph_t, const char *, unsigned int) =
        (__typeof__(draw))dlsym(RTLD_DEFAULT, "hipGraphDebugDotPrint");
    puts(hipGetErrorName(draw(graph, "/dev/stderr", 0)));
    OK(hipGraphDestroy(graph));
}

static void write_late_with_no_room(void)
{
    OK(hipSetDevice(0));
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, 8}) == 0);
    write_late();
}

static void launch_once(void)
{
    launch_store(NULL, device_alloc(sizeof(uint32_t)), 1);
    OK(hipDeviceSynchronize());
}

/* A kernel with a shape of its own runs, and then the thread waits for one that never ends. */
static void stuck(void)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *data = device_alloc(64 * sizeof(*data));
    OK(hipLaunchKernel(kernels.reverse, (dim3){1, 1, 1}, DIM(64), (void *[]){&data}, 256, stream));
    OK(hipLaunchKernel(kernels.store, (dim3){2, 3, 4}, (dim3){5, 6, 7},
                       (void *[]){&data, &(uint32_t){1}}, 0, stream));
    latch_hold(latch_create(), stream);
    launch_store(stream, data, 2);
    OK(hipStreamSynchronize(stream));
}

/* The library comes after HIP has started and stays out of the global scope, as in Python. */
static void annotated(void)
{
    OK(hipSetDevice(0));
    void *roctx = dlopen("libroctx64.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!roctx) {
        puts("no roctx");
        return;
    }
    int (*pop)(void) = (int (*)(void))dlsym(roctx, "roctxRangePop");
    pop();
    ((int (*)(const char *))dlsym(roctx, "roctxRangePushA"))("step \"1\"");
    uint64_t range = ((uint64_t (*)(const char *))dlsym(roctx, "roctxRangeStartA"))("epoch");
    ((void (*)(const char *))dlsym(roctx, "roctxMarkA"))("mark");
    OK(hipDeviceSynchronize());
    pop();
    ((void (*)(uint64_t))dlsym(roctx, "roctxRangeStop"))(range);
}

static hipStream_t named_stream(const char *name)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    printf("%s %p\n", name, (void *)stream);
    return stream;
}

static void follow(hipStream_t stream, hipStream_t producer)
{
    hipEvent_t event = new_event(hipEventDisableTiming);
    OK(hipEventRecord(event, producer));
    OK(hipStreamWaitEvent(stream, event, 0));
}

static void *launch_until_blocked(void *stream)
{
    uint32_t *word = device_alloc(sizeof(*word));
    pthread_setname_np(pthread_self(), "launcher");
    /* This is more than a hardware queue holds. */
    for (uint32_t i = 0; i < 20000; i++)
        launch_store(stream, word, i);
    return NULL;
}

/* A line of input asks for a report, and the end of the input ends the hang. */
static void *serve_input(void *latch)
{
    void (*report)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "aquila_report_hang");
    printf("ready %d\n", getpid());
    (void)fflush(stdout);
    while (getchar() != EOF)
        report();
    latch_open(latch);
    return NULL;
}

static void wait_for_input(struct latch *latch, hipStream_t stream)
{
    pthread_t server;
    require(pthread_create(&server, NULL, serve_input, latch) == 0);
    OK(hipStreamSynchronize(stream));
    pthread_join(server, NULL);
    OK(hipDeviceSynchronize());
}

/* A kernel is stuck, and everything else waits for it in one way or another. */
static void hang_on_gpu(void)
{
    struct latch *latch = latch_create();
    uint32_t *word = pinned_alloc(sizeof(*word), hipHostMallocCoherent);
    hipStream_t stuck = named_stream("stuck");
    hipStream_t follower = named_stream("follower");
    hipStream_t watcher = named_stream("watcher");
    pthread_t launcher;
    latch_hold(latch, stuck);
    wait_until_at_least(&latch->arrived, 1);
    follow(follower, stuck);
    OK(hipStreamWriteValue32(follower, word, 7, 0));
    OK(hipStreamWaitValue32(watcher, word, 7, hipStreamWaitValueGte, UINT32_MAX));
    require(pthread_create(&launcher, NULL, launch_until_blocked, stuck) == 0);
    wait_for_input(latch, watcher);
    pthread_join(launcher, NULL);
}

/* The same with a callback, so that the streams are parked. */
static void hang_on_host(void)
{
    struct latch *latch = latch_create();
    uint32_t *word = pinned_alloc(sizeof(*word), hipHostMallocNonCoherent);
    hipStream_t stuck = named_stream("stuck");
    hipStream_t follower = named_stream("follower");
    hipStream_t watcher = named_stream("watcher");
    OK(hipStreamAddCallback(stuck, hold_on_host, latch, 0));
    wait_until_at_least(&latch->arrived, 1);
    follow(follower, stuck);
    OK(hipStreamWriteValue32(follower, word, 7, 0));
    OK(hipStreamWaitValue32(watcher, word, 7, hipStreamWaitValueEq, UINT32_MAX));
    OK(hipStreamWaitValue32(named_stream("forgotten"), &latch->open, 1, hipStreamWaitValueEq,
                            UINT32_MAX));
    wait_for_input(latch, follower);
}

/* The stuck kernel is on a graph's second branch. */
static void hang_in_graph(void)
{
    struct latch *latch = latch_create();
    uint32_t *word = device_alloc(sizeof(*word));
    hipStream_t stream = named_stream("stuck");
    hipStream_t branch = new_stream(hipStreamNonBlocking);
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    launch_store(stream, word, 1);
    follow(branch, stream);
    launch_store(stream, word, 2);
    latch_hold(latch, branch);
    follow(stream, branch);
    launch_store(stream, word, 3);
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(executable, stream));
    wait_until_at_least(&latch->arrived, 1);
    wait_for_input(latch, stream);
}

static void record_late(struct channel importer)
{
    hipEvent_t event = new_event(hipEventInterprocess | hipEventDisableTiming);
    struct latch *latch = latch_create();
    hipIpcEventHandle_t handle;
    OK(hipIpcGetEventHandle(&handle, event));
    latch_hold(latch, NULL);
    OK(hipEventRecord(event, NULL));
    channel_send(importer, &handle, sizeof(handle));
    channel_receive(importer, &(char){0}, 1);
    latch_open(latch);
    OK(hipDeviceSynchronize());
}

static void hang_on_process(void)
{
    struct channel exporter = channel_open(record_late);
    hipIpcEventHandle_t handle;
    hipEvent_t event = NULL;
    channel_receive(exporter, &handle, sizeof(handle));
    printf("exporter %d\n", exporter.child);
    OK(hipIpcOpenEventHandle(&event, handle));
    OK(hipStreamWaitEvent(named_stream("stuck"), event, 0));
    serve_input(latch_create());
    channel_send(exporter, "", 1);
    OK(hipDeviceSynchronize());
    channel_await_exit(exporter);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
        {"long-name", long_name},
        {"out-of-memory", out_of_memory},
        {"repeats", repeats},
        {"forked", forked},
        {"hang-on-gpu", hang_on_gpu},
        {"hang-on-host", hang_on_host},
        {"hang-in-graph", hang_in_graph},
        {"hang-on-process", hang_on_process},
        {"launch-once", launch_once},
        {"stuck", stuck},
        {"annotated", annotated},
        {"write-late", write_late},
        {"write-late-with-no-room", write_late_with_no_room},
    };
    module_path = count > 2 ? arguments[2] : NULL;
    for (size_t i = 0; i < LENGTH(scenes) && count > 1; i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].run();
            return 0;
        }
    }
    return 2;
}
