"""Blurs an image again and again. Its kernel is slow."""

import numpy as np
import pyopencl as cl

SIDE = 2048
PASSES = 20
SOURCE = """
kernel void blur(global const float* in, global float* out)
{
    const int row = get_global_id(0) + 1;
    const int column = get_global_id(1) + 1;
    const int at = row * WIDTH + column;
    out[at] = 0.25f * (in[at - 1] + in[at + 1] + in[at - WIDTH] + in[at + WIDTH]);
}
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)

    # The image has a border of one pixel, which stays as it is.
    width = SIDE + 2
    image = np.random.default_rng(1).random((width, width), np.float32)
    blur = cl.Program(context, SOURCE).build(f"-DWIDTH={width}").blur
    copied = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    now, after = (cl.Buffer(context, copied, hostbuf=image) for _ in range(2))

    for _ in range(PASSES):
        blur(queue, (SIDE, SIDE), None, now, after)
        now, after = after, now
    cl.enqueue_copy(queue, image, now)
    print(f"contrast {image.std():.6f}")


main()
