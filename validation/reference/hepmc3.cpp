#include "validation/reference/hepmc3.hpp"

#include <HepMC3/LHEF.h>
#include <zlib.h>

#include <istream>
#include <memory>
#include <stdexcept>

namespace isokern::reference {
namespace {

class GzipBuffer : public std::streambuf {
 public:
  explicit GzipBuffer(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw std::runtime_error("cannot open " + path);
  }

 private:
  int_type underflow() override {
    const int count = gzread(file_.get(), bytes_.data(), bytes_.size());
    if (count <= 0) return traits_type::eof();
    setg(bytes_.data(), bytes_.data(), bytes_.data() + count);
    return traits_type::to_int_type(bytes_[0]);
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> bytes_ = std::vector<char>(1 << 18);
};

}  // namespace

HepMC3File read_with_hepmc3(const std::string& path) {
  GzipBuffer buffer(path);
  std::istream stream(&buffer);
  LHEF::Reader reader(stream);
  HepMC3File file{reader.heprup.IDWTUP, reader.heprup.XSECUP, reader.heprup.XMAXUP, {}};
  while (reader.readEvent()) file.weights.push_back(reader.hepeup.XWGTUP);
  return file;
}

}  // namespace isokern::reference
