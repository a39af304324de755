#include "text/patterns/pattern.hpp"

#include <map>

#include "base/errors.hpp"
#include "text/patterns/syntax.hpp"

namespace tokenry {

using Classes = CharacterClasses;

// The pattern as a nondeterministic automaton, in which a fork prefers its first branch.
struct Pattern::Program {
  static constexpr size_t kLongest = 1500;

  struct Instruction {
    enum { accept, consume, look, fork } kind;
    u16 next = 0, other = 0;  // `other` is a fork's second branch, or else the index of a set
    bool passes_at_end = false;
  };

  std::vector<Instruction> code{{Instruction::accept}};
  std::vector<CodeSet> sets;
  u16 start;

  // Nothing jumps to the start, so no state inside a match equals the starting one.
  explicit Program(const Expression& whole) {
    u16 first = compile(whole, 0);
    start = add({Instruction::fork, first, first});
  }

  u16 add(Instruction instruction) {
    if (code.size() >= kLongest) throw Unsupported("so many steps");
    code.push_back(instruction);
    return u16(code.size() - 1);
  }

  // Returns where the expression's code starts. After it, matching goes on at `next`.
  u16 compile(const Expression& expression, u16 next) {
    const std::vector<Expression>& parts = expression.parts;
    if (expression.kind == Expression::repeat) return compile_repeat(expression, next);
    if (expression.kind == Expression::sequence) {
      for (size_t i = parts.size(); i--;) next = compile(parts[i], next);
      return next;
    }
    if (expression.kind == Expression::choice) {
      u16 later = compile(parts.back(), next);
      for (size_t i = parts.size() - 1; i--;) {
        later = add({Instruction::fork, compile(parts[i], next), later});
      }
      return later;
    }
    u16 set = u16(std::ranges::find(sets, expression.set) - sets.begin());
    if (set == sets.size()) sets.push_back(expression.set);
    auto kind = expression.kind == Expression::character ? Instruction::consume : Instruction::look;
    return add({kind, next, set, expression.passes_at_end});
  }

  u16 compile_repeat(const Expression& loop, u16 exit) {
    auto either = [&](u16 again) -> Instruction {
      return {Instruction::fork, loop.is_lazy ? exit : again, loop.is_lazy ? again : exit};
    };
    u16 next = exit;
    if (loop.most == Expression::kUnbounded) {
      next = add({Instruction::fork});
      Instruction choice = either(compile(loop.parts[0], next));
      code[next] = choice;
    }
    for (int i = loop.least; i < loop.most; ++i) next = add(either(compile(loop.parts[0], next)));
    for (int i = 0; i < loop.least; ++i) next = compile(loop.parts[0], next);
    return next;
  }

  // Runs the threads, best first, up to and over one character; `has[i]` says if it is in set i.
  // Returns whether a thread accepts before it. That thread ends all the worse ones.
  bool step(std::span<const u16> threads, const std::vector<bool>& has, bool is_end,
            std::vector<u16>& survivors) const {
    std::vector<bool> is_visited(code.size());
    for (std::vector<u16> stack(threads.rbegin(), threads.rend()); !stack.empty();) {
      u16 at = stack.back();
      stack.pop_back();
      if (is_visited[at]) continue;
      is_visited[at] = true;
      auto [kind, next, other, passes_at_end] = code[at];
      if (kind == Instruction::accept) return true;
      if (kind == Instruction::fork) {
        stack.insert(stack.end(), {other, next});
      } else if (is_end ? passes_at_end : has[other]) {
        (kind == Instruction::look ? stack : survivors).push_back(next);
      }
    }
    return false;
  }
};

Pattern::Pattern(std::string_view source) try : Pattern(Program(parse_pattern(source))) {
} catch (const Unsupported& cause) {
  throw Unsupported(std::string("a pattern with ") + cause.what());
}

Pattern::Pattern(const Program& program) : classes_(program.sets) {
  make_moves(program);
  std::vector<bool> can_start(classes_.count());
  for (u8 kind = Classes::kFirst; kind < classes_.count(); ++kind) {
    can_start[kind] = move(start(), kind).next != kDead;
  }
  for (int byte = 0; byte < 256; ++byte) {
    if (classes_.may_start(u8(byte), can_start)) first_bytes_.add(u8(byte));
  }
  if (first_bytes_.has('e') && first_bytes_.has('t')) stream_ = Stream::of(*this);
}

void Pattern::make_moves(const Program& program) {
  size_t width = classes_.count();
  std::vector<std::vector<bool>> memberships(width);
  for (size_t kind = 0; kind < width; ++kind) {
    for (const CodeSet& set : program.sets) {
      memberships[kind].push_back(set.has(classes_.example(u8(kind))));
    }
  }

  std::vector<std::vector<u16>> states{{}, {program.start}};
  std::map<std::vector<u16>, size_t> numbers{{states[0], 0}, {states[1], 1}};
  for (size_t number = 0; number < states.size(); ++number) {
    moves_.push_back({State(number * width), false});  // an unfinished character changes nothing
    for (size_t kind = Classes::kEnd; kind < width; ++kind) {
      std::vector<u16> next;
      bool accepts = program.step(states[number], memberships[kind], kind == Classes::kEnd, next);
      auto [found, is_new] = numbers.try_emplace(next, states.size());
      if (is_new) states.push_back(std::move(next));
      if (states.size() * width > 0xFFFF) throw Unsupported("so many states");
      moves_.push_back({State(found->second * width), accepts});
    }
  }
}

bool Pattern::always_matches(char32_t code) const {
  return always_accepts(move(start(), classes_.of(code)).next);
}

bool Pattern::always_accepts(State state) const {
  for (u8 kind = Classes::kEnd; kind < classes_.count(); ++kind) {
    if (!move(state, kind).accepts) return false;
  }
  return true;
}

bool Pattern::never_matches(char32_t code) const {
  for (size_t at = classes_.of(code); at < moves_.size(); at += classes_.count()) {
    if (moves_[at].next != kDead) return false;
  }
  return true;
}

bool Pattern::never_spans(char32_t before, char32_t after) const {
  u8 kind = classes_.of(after);
  for (size_t at = classes_.of(before); at < moves_.size(); at += classes_.count()) {
    Move going_on = move(moves_[at].next, kind), ending = move(moves_[at].next, Classes::kEnd);
    if (going_on.next != kDead || going_on.accepts != ending.accepts) return false;
  }
  return true;
}

// A breadth-first search backwards, from the states in which a match ends.
std::set<std::string> Pattern::completions() const {
  const size_t width = classes_.count();
  auto example = [&](size_t kind) {
    std::string text;
    char32_t code = classes_.example(u8(kind));
    // A class starts at a surrogate only if it goes on after them, or holds no character at all.
    if (kind != Classes::kEnd) append_utf8(is_surrogate(code) ? 0xE000 : code, text);
    return text;
  };
  std::multimap<size_t, size_t> moves_into;  // from a state to indexes into `moves_`
  std::map<size_t, std::string> endings;     // by state: a text before which a match ends
  std::vector<size_t> queue;
  for (size_t at = 2 * width; at < moves_.size(); ++at) {  // after the dead and the starting state
    size_t kind = at % width, state = at - kind;
    if (kind >= Classes::kFirst) moves_into.emplace(moves_[at].next, at);
    if (moves_[at].accepts && endings.emplace(state, example(kind)).second) queue.push_back(state);
  }
  std::set<std::string> found;
  std::set<size_t> completed;
  for (size_t next = 0; next < queue.size(); ++next) {
    for (auto [into, last] = moves_into.equal_range(queue[next]); into != last; ++into) {
      size_t kind = into->second % width, state = into->second - kind;
      if (!completed.insert(state).second) continue;
      std::string text = example(kind) + endings[queue[next]];
      found.insert(text);
      if (endings.emplace(state, text).second) queue.push_back(state);
    }
  }
  for (auto& [state, text] : endings) found.insert(text);
  return found;
}

}  // namespace tokenry
