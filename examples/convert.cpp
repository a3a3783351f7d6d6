// Copies a checkpoint to another format or place: `convert s3://bucket/model.pth
// model.safetensors`. With one argument, it lists the tensors.

#include <ndloom/io.h>

#include <iostream>

namespace io = ndloom::io;

int main(int count, char** arguments) try {
  if (count == 3) {
    io::save(arguments[2], io::load(arguments[1]));
  } else if (count == 2) {
    for (const io::Entry& entry : io::inspect(arguments[1]).entries) {
      std::cout << entry.name << ' ' << entry.dtype << ' ' << entry.shape << '\n';
    }
  } else {
    std::cerr << "usage: convert SOURCE [DESTINATION]\n";
    return 2;
  }
} catch (const ndloom::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
