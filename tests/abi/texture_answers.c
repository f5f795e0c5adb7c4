/* Asks about textures and surfaces. Its argument is a bundle built from texture_kernels.hip. */
#include "asking.h"
#include "lib/abi/compiler_calls.h"
#include "tests/bundles.h"

#define SIZE ((size_t)1 << 20)
#define OUT ((void *)&out)

static const hipChannelFormatDesc floats = {32, 0, 0, 0, hipChannelFormatKindFloat};
static const hipChannelFormatDesc colours = {8, 8, 8, 8, hipChannelFormatKindUnsigned};
static const hipTextureDesc plain;
static char *memory;
static _Alignas(256) char pageable[256];
/* These stay null where the GPU has no images. */
static hipArray_t flat, solid, layered, gathered;

static hipResourceDesc linear(void *pointer, hipChannelFormatDesc format, size_t size)
{
    return (hipResourceDesc){hipResourceTypeLinear, {.linear = {pointer, format, size}}};
}

static hipResourceDesc pitched(void *pointer, size_t width, size_t height, size_t pitch)
{
    return (hipResourceDesc){hipResourceTypePitch2D,
                             {.pitch2D = {pointer, floats, width, height, pitch}}};
}

static hipResourceDesc of_array(hipArray_t array)
{
    return (hipResourceDesc){hipResourceTypeArray, {.array = {array}}};
}

static hipError_t create(hipResourceDesc resource, hipTextureDesc sampling,
                         const hipResourceViewDesc *view)
{
    hipTextureObject_t texture = NULL;
    hipError_t error = hipCreateTextureObject(&texture, &resource, &sampling, view);
    return error ? error : hipDestroyTextureObject(texture);
}

static hipError_t surface(hipResourceDesc resource)
{
    hipSurfaceObject_t object = NULL;
    hipError_t error = hipCreateSurfaceObject(&object, &resource);
    return error ? error : hipDestroySurfaceObject(object);
}

#define OF(resource) create(resource, plain, NULL)
#define WITH(resource, ...) create(resource, (hipTextureDesc){__VA_ARGS__}, NULL)
#define VIEW(resource, ...) create(resource, plain, &(hipResourceViewDesc){__VA_ARGS__})
#define FORMAT(...) linear(memory, (hipChannelFormatDesc){__VA_ARGS__}, 256)

static void ask_about_resources(void)
{
    void *pinned = NULL;
    MUST(hipHostMalloc(&pinned, SIZE, 0));
    about("linear");
    ASK(OF(linear(memory, floats, SIZE)));
    ASK(OF(linear(memory, floats, 0)));
    ASK(OF(linear(memory, floats, 3)));
    ASK(OF(linear(memory, floats, 6)));
    ASK(OF(linear(memory, floats, SIZE + 4)));
    ASK(OF(linear(memory, floats, SIZE_MAX)));
    ASK(OF(linear(memory + 256, floats, 256)));
    ASK(OF(linear(memory + 4, floats, 256)));
    ASK(OF(linear(NULL, floats, 256)));
    ASK(OF(linear(pinned, floats, 256)));
    ASK(OF(linear(pageable, floats, 256)));
    ASK(OF(FORMAT(0, 0, 0, 0, hipChannelFormatKindFloat)));
    ASK(OF(FORMAT(8, 0, 0, 0, hipChannelFormatKindFloat)));
    ASK(OF(FORMAT(16, 16, 0, 0, hipChannelFormatKindFloat)));
    ASK(OF(FORMAT(8, 8, 8, 0, hipChannelFormatKindSigned)));
    ASK(OF(FORMAT(8, 16, 0, 0, hipChannelFormatKindSigned)));
    ASK(OF(FORMAT(64, 0, 0, 0, hipChannelFormatKindSigned)));
    ASK(OF(FORMAT(32, 0, 0, 0, hipChannelFormatKindNone)));
    ASK(VIEW(linear(memory, floats, 256), hipResViewFormatFloat1));

    about("pitched");
    ASK(OF(pitched(memory, 64, 4, 256)));
    ASK(OF(pitched(memory, 10, 4, 1024)));
    ASK(OF(pitched(memory, 0, 4, 256)));
    ASK(OF(pitched(memory, 64, 0, 256)));
    ASK(OF(pitched(memory, 64, 4, 0)));
    ASK(OF(pitched(memory, 8, 4, 32)));
    ASK(OF(pitched(memory, 16384, 1, 65536)));
    ASK(OF(pitched(memory, 16385, 1, 65792)));
    ASK(OF(pitched(memory, 64, 16385, 256)));
    ASK(OF(pitched(memory, 64, 2, SIZE / 4)));
    ASK(OF(pitched(memory, 64, 4097, 256)));
    ASK(OF(pitched(memory + 4, 64, 4, 256)));
    ASK(OF(pitched(NULL, 64, 4, 256)));
    ASK(VIEW(pitched(memory, 64, 4, 256), hipResViewFormatFloat1));

    about("array");
    ASK(OF(of_array(flat)));
    ASK(OF(of_array(NULL)));
    ASK(OF((hipResourceDesc){hipResourceTypeMipmappedArray}));
    ASK(VIEW(of_array(flat), hipResViewFormatNone, 16, 16));
    ASK(VIEW(of_array(flat), hipResViewFormatFloat1, 16, 16));
    ASK(VIEW(of_array(flat), hipResViewFormatFloat1));
    ASK(VIEW(of_array(flat), hipResViewFormatUnsignedChar4, 16, 16));
    ASK(VIEW(of_array(flat), hipResViewFormatUnsignedChar1, 16, 16));
    ASK(VIEW(of_array(flat), hipResViewFormatFloat4, 16, 16));
    ASK(VIEW(of_array(flat), hipResViewFormatUnsignedBlockCompressed1, 64, 64));
    ASK(VIEW(of_array(layered), hipResViewFormatFloat1, 16, 16, 4, 0, 0, 1, 2));
    ASK(surface(of_array(flat)));
    ASK(surface(of_array(layered)));
    ASK(surface(of_array(gathered)));
    ASK(surface(of_array(NULL)));
    ASK(surface(linear(memory, floats, 256)));
}

static void ask_about_sampling(void)
{
    about("sampling");
    ASK(WITH(of_array(flat), .filterMode = hipFilterModeLinear));
    ASK(WITH(of_array(solid), .filterMode = hipFilterModeLinear));
    ASK(WITH(of_array(layered), .filterMode = hipFilterModeLinear));
    ASK(WITH(of_array(flat), .filterMode = 7));
    ASK(WITH(of_array(flat), .readMode = 7));
    ASK(WITH(of_array(flat), .addressMode = {7, 7, 7}));
    ASK(WITH(of_array(flat), .readMode = hipReadModeNormalizedFloat));
    ASK(WITH(of_array(flat), .sRGB = 1));
    ASK(WITH(of_array(flat), .maxAnisotropy = 1));
    ASK(WITH(of_array(flat), .maxAnisotropy = 4));
    ASK(WITH(of_array(flat), .mipmapLevelBias = 1));
    ASK(WITH(of_array(flat), .minMipmapLevelClamp = 1, .maxMipmapLevelClamp = 2));
    ASK(WITH(of_array(flat), .borderColor = {1, 1, 1, 1}));
    ASK(WITH(linear(memory, colours, 256), .filterMode = 7, .addressMode = {7, 7, 7}));
    ASK(WITH(linear(memory, colours, 256), .sRGB = 1));
    ASK(WITH(linear(memory, colours, 256), .sRGB = 1, .readMode = hipReadModeNormalizedFloat));
    ASK(WITH(FORMAT(32, 32, 32, 32, hipChannelFormatKindFloat), .sRGB = 1));
}

static void ask_about_objects(void)
{
    hipResourceDesc resource = linear(memory, floats, 256);
    HIP_RESOURCE_DESC driver = {HIP_RESOURCE_TYPE_LINEAR,
                                {.linear = {memory, HIP_AD_FORMAT_FLOAT, 1, 256}}};
    HIP_TEXTURE_DESC sampling = {0};
    hipTextureObject_t texture = NULL;
    hipSurfaceObject_t no_surface = NULL;
    char room[256];
    about("objects");
    ASK(hipCreateTextureObject(NULL, &resource, &plain, NULL));
    ASK(hipCreateTextureObject(&texture, NULL, &plain, NULL));
    ASK(hipCreateTextureObject(&texture, &resource, NULL, NULL));
    ASK(hipTexObjectCreate(NULL, &driver, &sampling, NULL));
    ASK(hipTexObjectCreate(&texture, NULL, &sampling, NULL));
    ASK(hipTexObjectCreate(&texture, &driver, NULL, NULL));
    ASK(hipTexObjectCreate(&texture, &driver, &sampling, &(HIP_RESOURCE_VIEW_DESC){0}));
    ASK(hipCreateSurfaceObject(NULL, &resource));
    ASK(hipCreateSurfaceObject(&no_surface, NULL));
    ASK(hipDestroyTextureObject(NULL));
    ASK(hipTexObjectDestroy(NULL));
    ASK(hipDestroySurfaceObject(NULL));
    if (ASK(hipTexObjectCreate(&texture, &driver, &sampling, NULL)))
        texture = (hipTextureObject_t)pageable;
    for (int nulls = 0; nulls < 3; nulls++) {
        void *place = nulls == 1 ? NULL : room;
        hipTextureObject_t object = nulls == 2 ? NULL : texture;
        about("objects, with null %d", nulls);
        ASK(hipGetTextureObjectResourceDesc(place, object));
        ASK(hipGetTextureObjectTextureDesc(place, object));
        ASK(hipGetTextureObjectResourceViewDesc(place, object));
        ASK(hipTexObjectGetResourceDesc(place, object));
        ASK(hipTexObjectGetTextureDesc(place, object));
        ASK(hipTexObjectGetResourceViewDesc(place, object));
    }
    about("objects");
    ASK(hipTexObjectDestroy(texture));
    ASK(hipDeviceGetTexture1DLinearMaxWidth(OUT, &floats, 0));
    ASK(hipDeviceGetTexture1DLinearMaxWidth(OUT, &(hipChannelFormatDesc){8, 8, 8}, 0));
    ASK(hipDeviceGetTexture1DLinearMaxWidth(OUT, &(hipChannelFormatDesc){0}, 0));
    ASK(hipDeviceGetTexture1DLinearMaxWidth(OUT, &floats, 9));
    ASK(hipDeviceGetTexture1DLinearMaxWidth(OUT, NULL, 0));
    ASK(hipDeviceGetTexture1DLinearMaxWidth(NULL, &floats, 0));
}

static void ask_for_settings(const textureReference *reference, void *place)
{
    int channels = 0;
    float most = 0;
    ASK(hipTexRefGetAddressMode(place, reference, 1));
    ASK(hipTexRefGetAddressMode(place, reference, 2));
    ASK(hipTexRefGetAddressMode(place, reference, 3));
    ASK(hipTexRefGetFilterMode(place, reference));
    ASK(hipTexRefGetFlags(place, reference));
    ASK(hipTexRefGetFormat(place, &channels, reference));
    ASK(hipTexRefGetMaxAnisotropy(place, reference));
    ASK(hipTexRefGetMipmapLevelBias(place, reference));
    ASK(hipTexRefGetMipmapLevelClamp(place, &most, reference));
    ASK(hipGetTextureAlignmentOffset(place, reference));
}

static void ask_about_settings(const char *kind, textureReference *reference)
{
    about("settings of %s", kind);
    ask_for_settings(reference, OUT);
    ASK(hipTexRefSetAddressMode(reference, 1, hipAddressModeMirror));
    ASK(hipTexRefSetAddressMode(reference, 3, hipAddressModeMirror));
    ASK(hipTexRefSetFilterMode(reference, hipFilterModeLinear));
    ASK(hipTexRefSetFlags(reference, 0xff));
    ASK(hipTexRefSetFormat(reference, HIP_AD_FORMAT_HALF, 2));
    ASK(hipTexRefSetMaxAnisotropy(reference, 4));
    ASK(hipTexRefSetMipmapFilterMode(reference, hipFilterModeLinear));
    ASK(hipTexRefSetMipmapLevelBias(reference, 2));
    ASK(hipTexRefSetMipmapLevelClamp(reference, 1, 3));
    ASK(hipTexRefSetBorderColor(reference, (float[4]){0}));
    ASK(hipTexRefSetBorderColor(reference, NULL));
    ASK(hipTexRefGetBorderColor((float[4]){0}, reference));
    ASK(hipTexRefGetBorderColor(NULL, reference));
    ASK(hipTexRefGetMipmapFilterMode(OUT, reference));
    ask_for_settings(reference, OUT);
    ask_for_settings(reference, NULL);
}

/* Leaves the reference unbound for the next question. */
static hipError_t unbound(textureReference *reference, hipError_t error)
{
    return error ? error : hipUnbindTexture(reference);
}

#define BIND(call) report(#call, unbound(reference, call))

static void ask_what_is_bound(const textureReference *reference)
{
    void *answer = NULL;
    ASK(hipTexRefGetAddress(&answer, reference));
    ASK(hipTexRefGetArray((hipArray_t *)&answer, reference));
    ASK(hipTexRefGetMipMappedArray((hipMipmappedArray_t *)&answer, reference));
    ASK(hipUnbindTexture(reference));
}

static void ask_about_binding(const char *kind, textureReference *reference)
{
    const HIP_ARRAY_DESCRIPTOR rows = {64, 4, HIP_AD_FORMAT_FLOAT, 1};
    about("binding %s", kind);
    ask_what_is_bound(reference);
    BIND(hipBindTexture(OUT, reference, memory, &floats, 256));
    BIND(hipBindTexture(NULL, reference, memory, &floats, UINT32_MAX));
    BIND(hipBindTexture(NULL, reference, memory, &floats, 0));
    BIND(hipBindTexture(NULL, reference, memory + 256 + 4, &floats, 256));
    BIND(hipBindTexture(OUT, reference, memory + 256 + 4, &floats, 256));
    BIND(hipBindTexture(OUT, reference, memory + 256 + 128, &floats, 256));
    BIND(hipBindTexture(NULL, reference, NULL, &floats, 256));
    BIND(hipBindTexture(NULL, reference, memory, NULL, 256));
    BIND(hipBindTexture2D(OUT, reference, memory, &floats, 64, 4, 256));
    BIND(hipBindTexture2D(NULL, reference, memory, &floats, 64, 4, 0));
    BIND(hipBindTexture2D(NULL, reference, memory, &floats, 0, 4, 256));
    BIND(hipBindTexture2D(NULL, reference, NULL, &floats, 64, 4, 256));
    BIND(hipBindTexture2D(NULL, reference, memory, NULL, 64, 4, 256));
    BIND(hipBindTextureToArray(reference, flat, &floats));
    BIND(hipBindTextureToArray(reference, flat, &colours));
    BIND(hipBindTextureToArray(reference, flat, NULL));
    BIND(hipBindTextureToArray(reference, NULL, &floats));
    BIND(hipBindTextureToMipmappedArray(reference, NULL, &floats));
    BIND(hipTexRefSetAddress(OUT, reference, memory, 256));
    BIND(hipTexRefSetAddress(NULL, reference, NULL, 256));
    BIND(hipTexRefSetAddress2D(reference, &rows, memory, 256));
    BIND(hipTexRefSetAddress2D(reference, NULL, memory, 256));
    BIND(hipTexRefSetArray(reference, flat, HIP_TRSA_OVERRIDE_FORMAT));
    BIND(hipTexRefSetArray(reference, flat, 0));
    BIND(hipTexRefSetArray(reference, NULL, HIP_TRSA_OVERRIDE_FORMAT));
    BIND(hipTexRefSetMipmappedArray(reference, NULL, HIP_TRSA_OVERRIDE_FORMAT));
}

static void ask_about_references(const char *path)
{
    static textureReference line = {.format = HIP_AD_FORMAT_FLOAT, .numChannels = 1};
    static textureReference unknown;
    static struct binary_wrapper wrapper;
    wrapper = BUNDLE_WRAPPER(blob_read(path).data);
    void **binary = __hipRegisterFatBinary(&wrapper);
    __hipRegisterTexture(binary, &line, "line", "line", 1, 0, 0);

    hipModule_t module = NULL;
    textureReference *found = NULL;
    MUST(hipModuleLoad(&module, path));
    about("references");
    ASK(hipGetTextureReference((const textureReference **)&found, &line));
    ASK(hipGetTextureReference((const textureReference **)&found, &unknown));
    ASK(hipGetTextureReference((const textureReference **)&found, NULL));
    ASK(hipGetTextureReference(NULL, &line));
    ASK(hipGetSymbolSize(OUT, &line));
    ASK(hipModuleGetTexRef(NULL, module, "line"));
    ASK(hipModuleGetTexRef(&found, NULL, "line"));
    ASK(hipModuleGetTexRef(&found, module, NULL));
    ASK(hipModuleGetTexRef(&found, module, ""));
    ASK(hipModuleGetTexRef(&found, module, "nothing"));
    ASK(hipModuleGetTexRef(&found, module, "no_texture"));
    if (!ASK(hipModuleGetTexRef(&found, module, "line"))) {
        ask_about_binding("a module's", found);
        ask_about_settings("a module's", found);
    }
    ask_about_binding("a static one", &line);
    ask_about_binding("an unknown one", &unknown);
    ask_about_binding("null", NULL);
    ask_about_settings("an unknown one", &unknown);
    ask_about_settings("null", NULL);
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    MUST(hipMalloc((void **)&memory, SIZE));
    (void)hipMallocArray(&flat, &floats, 16, 16, 0);
    (void)hipMallocArray(&gathered, &floats, 16, 16, hipArrayTextureGather);
    (void)hipMalloc3DArray(&solid, &floats, (hipExtent){16, 16, 4}, 0);
    (void)hipMalloc3DArray(&layered, &floats, (hipExtent){16, 16, 4}, hipArrayLayered);
    ask_about_resources();
    ask_about_sampling();
    ask_about_objects();
    ask_about_references(arguments[1]);
    return 0;
}
