// Just enough of libcuda.so.1 to list one GPU. run.sh adds the other entry points, as stubs.

int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }

int cuDeviceGetAttribute(int* value, int attribute) {
  enum { capability_minor = 76 };
  return *value = attribute == capability_minor ? 0 : 9, 0;
}
