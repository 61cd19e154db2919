__device__ void poly(float x, float* out, int n) {
  out[0] = 1.0f;
  for (int i = 1; i < n; i++) out[i] = out[i - 1] * x;
}

__device__ float lambert_w(float x) {
  float w = log1pf(x);
  while (fabsf(w * expf(w) - x) > 1e-6f * x) w -= (w - x * expf(-w)) / (w + 1);
  return w;
}
