# The system libraries of OpenCV, which gym-pusht imports.
if ! .venv/bin/python -c 'import cv2' 2>/dev/null; then
    apt-get update -qq
    apt-get install -y -qq libgl1 libglib2.0-0 >/dev/null
fi
