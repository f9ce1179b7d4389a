#include <isokern/linalg/serial.hpp>
