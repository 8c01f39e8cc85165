"""The driver's and its management library's functions that mlmc calls through ctypes."""


class FakeLibrary:
    def __init__(self):
        self.gpus = [("Fake RTX", 86), ("Fake H100", 90)]
        self.cuda, self.release = 13_000, b"580.65.06"
        self.is_started = False

    def cuDriverGetVersion(self, result):
        return _give(result, self.cuda)

    def cuInit(self, flags):
        self.is_started = True
        return 0 if self.gpus else 100

    def cuDeviceGetCount(self, result):
        assert self.is_started
        return _give(result, len(self.gpus))

    def cuDeviceGet(self, result, ordinal):
        return _give(result, ordinal)

    def cuDeviceGetName(self, name, length, device):
        name.value = self.gpus[device][0].encode()
        return 0

    def cuDeviceGetAttribute(self, result, attribute, device):
        major, minor = divmod(self.gpus[device][1], 10)
        return _give(result, {75: major, 76: minor}[attribute])

    def nvmlInit_v2(self):
        return 0

    def nvmlSystemGetDriverVersion(self, version, length):
        version.value = self.release
        return 0

    def nvmlShutdown(self):
        return 0


def _give(reference, value):
    reference._obj.value = value
    return 0
