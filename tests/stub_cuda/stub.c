// A GPU that computes nothing. Its memory is the host's, and its kernels return at once.
// STUB_SM is its compute capability, and STUB_DRIVER its driver's CUDA version. With STUB_NO_KERNELS, every launch fails.
#include <stdlib.h>
#include <string.h>

enum { NO_KERNEL_IMAGE = 209 };

// The head of cudaDeviceProp, as in CUDA 13.
typedef struct {
    char name[256], uuid[16], luid[8];
    unsigned luid_mask;
    size_t memory, shared_memory;
    int registers, warp_size;
    size_t pitch;
    int threads, block[3], grid[3];
    size_t constant_memory;
    int major, minor;
    size_t texture_alignment, texture_pitch_alignment;
    int multiprocessors;
} Properties;

static __thread int last_error;

static int setting(const char *name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }
static int launch(void) { return last_error = getenv("STUB_NO_KERNELS") ? NO_KERNEL_IMAGE : 0; }
static int allocate(void **place, size_t size) { return !(*place = calloc(1, size + 1)); }

int cudaGetDeviceProperties(Properties *out) {
    int sm = setting("STUB_SM", 90);
    *out = (Properties){"Stub", .memory = 1ul << 36, 48 << 10, 1 << 16, 32, .threads = 1024, {1024, 1024, 64},
                        {0x7fffffff, 65535, 65535}, .major = sm / 10, sm % 10, .multiprocessors = 132};
    return 0;
}
int cuDriverGetVersion(int *out) { return *out = setting("STUB_DRIVER", 13000), 0; }
int cuInit(void) { return setting("STUB_SM", 90) ? 0 : 100; }
int cudaDriverGetVersion(int *out) { return cuDriverGetVersion(out); }
int cudaGetDeviceCount(int *out) { return *out = 1, 0; }
int cudaGetDevice(int *out) { return *out = 0; }
int cudaMemGetInfo(size_t *unused, size_t *total) { return *unused = *total = 1ul << 36, 0; }

int cudaMalloc(void **place, size_t size) { return allocate(place, size); }
int cudaMallocHost(void **place, size_t size) { return allocate(place, size); }
int cudaFree(void *place) { return free(place), 0; }
int cudaFreeHost(void *place) { return free(place), 0; }
int cudaMemcpy(void *to, const void *from, size_t size) { return memmove(to, from, size), 0; }
int cudaMemcpyAsync(void *to, const void *from, size_t size) { return cudaMemcpy(to, from, size); }

int cudaStreamCreateWithFlags(void **out) { return allocate(out, 0); }
int cudaEventCreateWithFlags(void **out) { return allocate(out, 0); }
int cublasCreate_v2(void **out) { return allocate(out, 0); }
int cudnnCreate(void **out) { return allocate(out, 0); }
int cudnnSetStream(void) { return 0; }
int cudnnDestroy(void) { return 0; }
size_t cudnnGetVersion(void) { return 91200; }
int cudaStreamIsCapturing(void *stream, int *out) { return *out = 0; }

int cudaLaunchKernel(void) { return launch(); }
int __cudaLaunchKernel(void) { return launch(); }
int cudaPeekAtLastError(void) { return last_error; }
int cudaGetLastError(void) {
    int error = last_error;
    return last_error = 0, error;
}
const char *cudaGetErrorName(int error) { return "cudaErrorNoKernelImageForDevice"; }
const char *cudaGetErrorString(int error) { return "no kernel image is available for execution on the device"; }
