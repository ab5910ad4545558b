"""A few filters on a cv2.UMat, which OpenCV runs through OpenCL. Prints a checksum."""

import cv2
import numpy as np


def main() -> None:
    if not cv2.ocl.useOpenCL():
        raise SystemExit("OpenCV found no OpenCL device")
    image = cv2.UMat((np.arange(256 * 256 * 3) % 251).astype(np.uint8).reshape(256, 256, 3))
    for _ in range(3):
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        _, mask = cv2.threshold(grey, 100, 255, cv2.THRESH_BINARY)
        print(int(mask.get().sum()))


if __name__ == "__main__":
    main()
