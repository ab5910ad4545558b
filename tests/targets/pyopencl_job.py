"""Twenty saxpy launches through PyOpenCL. Prints a checksum."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void saxpy(float a, global const float* x, global float* y)
{
    const size_t i = get_global_id(0);
    y[i] += a * x[i];
}
"""


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    saxpy = cl.Program(context, SOURCE).build().saxpy
    x = np.arange(1 << 20, dtype=np.float32) % 16
    y = np.zeros_like(x)
    x_buffer = cl.Buffer(context, cl.mem_flags.READ_ONLY, x.nbytes)
    y_buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, y.nbytes)
    cl.enqueue_copy(queue, x_buffer, x)
    total = 0.0
    for _ in range(10):
        cl.enqueue_copy(queue, y_buffer, y)
        for factor in (2, 3):
            saxpy(queue, x.shape, None, np.float32(factor), x_buffer, y_buffer)
        cl.enqueue_copy(queue, y, y_buffer)
        total += float(y.sum(dtype=np.float64))
    print(total)


if __name__ == "__main__":
    main()
