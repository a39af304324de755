// Integer names, and the two kinds of array that the hot loops need and std::vector is not.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <utility>

namespace tokenry {

using std::size_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

using Id = u32;
constexpr int kIdBits = 20;
constexpr Id kNoId = (1u << kIdBits) - 1;

template <class T>
T load(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // or GCC drops calls to a function that only prefetches
}

// For text that is read once, and should not push tables out of the processor's caches.
inline void prefetch_for_one_use(const void* address) { __builtin_prefetch(address, 0, 0); }

// A huge page takes one fault and one address translation where small ones take 512.
inline void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  size_t into_page = reinterpret_cast<uintptr_t>(start) % getpagesize();
  madvise(static_cast<char*>(start) - into_page, into_page + bytes, MADV_HUGEPAGE);
#endif
}

// Bytes after a text that may be read, so that a short piece is one load whatever its length.
constexpr size_t kPadding = 16;

// A growing array that is written through a raw pointer. Its items are not initialized.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  // Where up to `count` more items may be written. `end_at` then keeps those that were.
  T* room(size_t count) {
    if (size_ + count > capacity_) grow(size_ + count);
    return data_ + size_;
  }
  void end_at(T* end) { size_ = end - data_; }
  void push(T item) {
    *room(1) = item;
    ++size_;
  }
  void append(std::span<const T> items) {
    end_at(std::copy(items.begin(), items.end(), room(items.size())));
  }
  // Sets aside addresses for a long array, which take memory only as they are written.
  void expect(size_t count) {
    T* start = room(count);
    if (count * sizeof(T) >= kLong) prefer_huge_pages(start, count * sizeof(T));
  }
  void clear() { size_ = 0; }
  // A long array keeps some spare room: malloc reuses memory only for a size that it has seen
  // freed, and otherwise maps fresh pages.
  void shrink() {
    if (size_ * sizeof(T) < kMapped / 4 || size_ <= capacity_ / 8) reallocate(size_ + 1);
  }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  std::span<T> items() const { return {data_, size_}; }
  // The items as a text, with kPadding bytes of room after it.
  std::string_view padded() {
    room(kPadding);
    return {data_, size_};
  }

 private:
  static constexpr size_t kShortest = 256, kMapped = 128 << 10, kLong = 4 << 20;  // bytes

  [[gnu::noinline]] void grow(size_t needed) {
    reallocate(std::max({needed, 2 * capacity_, kShortest / sizeof(T)}));
  }
  void reallocate(size_t capacity) {
    void* moved = std::realloc(data_, capacity * sizeof(T));
    if (!moved) throw std::bad_alloc();
    data_ = static_cast<T*>(moved);
    capacity_ = capacity;
  }

  T* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

enum class PageSize { small, huge };

// A zeroed array that is mapped from the system, and unmapped when freed. Tables that are probed at
// random ask for huge pages, since their time otherwise goes to address translation.
template <class T>
class Pages {
 public:
  Pages() = default;
  explicit Pages(size_t size, PageSize pages_wanted = PageSize::huge) : size_(size) {
    if (!size) return;
    void* pages = mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    if (pages_wanted == PageSize::huge) prefer_huge_pages(pages, bytes());
    data_ = static_cast<T*>(pages);
  }
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages() {
    if (data_) munmap(data_, bytes());
  }

  // Keeps the items. Linux also keeps their pages, so that only the added ones are new memory.
  void extend(size_t size) {
#ifdef MREMAP_MAYMOVE
    if (data_) {
      void* pages = mremap(data_, bytes(), size * sizeof(T), MREMAP_MAYMOVE);
      if (pages == MAP_FAILED) throw std::bad_alloc();
      data_ = static_cast<T*>(pages), size_ = size;
      return;
    }
#endif
    Pages old = std::exchange(*this, Pages(size));
    std::ranges::copy(old, data_);
  }

  T& operator[](size_t index) const { return data_[index]; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace tokenry
