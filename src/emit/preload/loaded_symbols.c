#include "loaded_symbols.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct Image {
  const char* bytes;
  size_t size;
};

/* Null unless the image has that many bytes there. */
static const void* part_of(struct Image image, size_t offset, size_t size) {
  return offset <= image.size && size <= image.size - offset ? image.bytes + offset : NULL;
}

static void search_table(struct Image image, const ElfW(Shdr) * table, const ElfW(Shdr) * strings,
                         ElfW(Addr) base, const char* const names[2], void* addresses[2]) {
  const ElfW(Sym)* symbols = part_of(image, table->sh_offset, table->sh_size);
  const char* text = part_of(image, strings->sh_offset, strings->sh_size);
  for (size_t index = 0; symbols && text && index < table->sh_size / sizeof *symbols; ++index) {
    const ElfW(Sym)* symbol = &symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_name >= strings->sh_size) continue;
    for (int which = 0; which < 2; ++which) {
      if (strcmp(text + symbol->st_name, names[which]) != 0) continue;
      /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
      addresses[which] = (void*)(base + symbol->st_value);
    }
  }
}

static void search_image(struct Image image, ElfW(Addr) base, const char* const names[2],
                         void* addresses[2]) {
  const ElfW(Ehdr)* header = part_of(image, 0, sizeof *header);
  const ElfW(Shdr)* sections =
      header ? part_of(image, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
  for (size_t index = 0; sections && index < header->e_shnum; ++index) {
    const ElfW(Shdr)* table = &sections[index];
    if ((table->sh_type == SHT_DYNSYM || table->sh_type == SHT_SYMTAB) &&
        table->sh_link < header->e_shnum) {
      search_table(image, table, &sections[table->sh_link], base, names, addresses);
    }
  }
}

void find_two_symbols(const struct dl_phdr_info* object, const char* const names[2],
                      void* addresses[2]) {
  addresses[0] = addresses[1] = NULL;
  const int file =
      open(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  struct stat status;
  const size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
  char* bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (bytes == MAP_FAILED) return;
  search_image((struct Image){bytes, size}, object->dlpi_addr, names, addresses);
  munmap(bytes, size);
}
