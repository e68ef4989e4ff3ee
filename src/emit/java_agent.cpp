// A JVMTI agent that tells jitfix of compiled Java code, with its lines, inlining and lifetime:
//
//     java -agentpath:libjitfix-java.so[=DIRECTORY] App
//     jcmd PID JVMTI.agent_load /path/to/libjitfix-java.so [DIRECTORY]
//     jcmd PID JVMTI.agent_load /path/to/libjitfix-java.so stop:DIRECTORY
//
// It can log to several directories at once, each until it is told to stop.
// Whatever goes wrong here costs names, and never the VM.

#include <jvmti.h>
#include <jvmticmlr.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace {

/// Where the calling thread logs to. `jitfix.h` has no parameter for that.
const char*& chosen_directory() {
  thread_local const char* path = nullptr;
  return path;
}

}  // namespace

#define JITFIX_DIRECTORY chosen_directory()
#include "jitfix.h"

namespace {

/// Code that the VM tells of on being asked has been there for an unknown time.
bool& is_replaying() {
  thread_local bool replaying = false;
  return replaying;
}

/// Makes the calling thread log for `vm`, and returns the event's time.
unsigned long long begin_event(jvmtiEnv* vm) {
  void* directory = nullptr;
  vm->GetEnvironmentLocalStorage(&directory);
  chosen_directory() = static_cast<const char*>(directory);
  return is_replaying() ? 0 : jitfix_private_now();
}

/// What the VM's options say of DebugNonSafepoints. The last that says anything counts.
std::optional<bool> chosen_for_all_positions() {
  const auto variable = [](const char* name) -> std::string {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  std::string words;
  std::getline(std::ifstream("/proc/self/cmdline"), words, '\xff');
  const std::string options = variable("JAVA_TOOL_OPTIONS") + variable("JDK_JAVA_OPTIONS") + words +
                              variable("_JAVA_OPTIONS");
  const std::size_t on = options.rfind("-XX:+DebugNonSafepoints");
  const std::size_t off = options.rfind("-XX:-DebugNonSafepoints");
  if (on == off) return std::nullopt;
  return off == std::string::npos || (on != std::string::npos && on > off);
}

/// Unless that flag decides, the compilers note positions between calls and safepoints only while
/// an agent listens. Without those, a position says nothing of the instructions before it.
bool has_all_positions() {
  static const std::optional<bool> chosen = chosen_for_all_positions();
  return chosen.value_or(!is_replaying());
}

std::string take(jvmtiEnv* vm, char* text) {
  std::string copy = text != nullptr ? text : "";
  vm->Deallocate(reinterpret_cast<unsigned char*>(text));
  return copy;
}

/// Removes one type from a descriptor, and spells it as Java does.
std::string take_type(std::string_view& descriptor) {
  std::string brackets;
  for (; descriptor.starts_with('['); descriptor.remove_prefix(1)) brackets += "[]";
  if (descriptor.empty()) return brackets;
  const std::size_t length =
      descriptor.front() == 'L' ? std::min(descriptor.find(';'), descriptor.size() - 1) + 1 : 1;
  const std::string_view type = descriptor.substr(0, length);
  descriptor.remove_prefix(length);
  for (const std::string_view primitive :
       {"Bbyte", "Cchar", "Ddouble", "Ffloat", "Iint", "Jlong", "Sshort", "Vvoid", "Zboolean"}) {
    if (type.front() == primitive.front()) return std::string(primitive.substr(1)) + brackets;
  }
  std::string name(type.substr(1, length - 2));
  // A hidden class has a dot where its name has a slash.
  for (char& c : name) c = c == '/' ? '.' : (c == '.' ? '/' : c);
  // Before Java 15, a lambda's class has a slash in both: `App$$Lambda$1/1044036744`.
  const std::size_t dot = name.rfind('.');
  if (dot != std::string::npos && name.find("Lambda") < dot &&
      std::isdigit(static_cast<unsigned char>(name[dot + 1])) != 0) {
    name[dot] = '/';
  }
  return name + brackets;
}

struct Method {
  Method(jvmtiEnv* vm, jmethodID id) {
    char* own_name = nullptr;
    char* descriptor = nullptr;
    char* class_name = nullptr;
    char* source = nullptr;
    jclass owner = nullptr;
    vm->GetMethodName(id, &own_name, &descriptor, nullptr);
    if (vm->GetMethodDeclaringClass(id, &owner) == JVMTI_ERROR_NONE) {
      vm->GetClassSignature(owner, &class_name, nullptr);
      vm->GetSourceFileName(owner, &source);
    }
    const std::string type = take(vm, class_name);
    spell(type, take(vm, own_name), take(vm, descriptor));
    file = take(vm, source);
    if (!file.empty() && !type.empty()) {
      file.insert(0, type.substr(1, type.find('/') == std::string::npos ? 0 : type.rfind('/')));
    }
    jint count = 0;
    jvmtiLineNumberEntry* table = nullptr;
    if (vm->GetLineNumberTable(id, &count, &table) != JVMTI_ERROR_NONE) return;
    lines.assign(table, table + count);
    vm->Deallocate(reinterpret_cast<unsigned char*>(table));
    std::ranges::stable_sort(lines, {}, &jvmtiLineNumberEntry::start_location);
  }

  /// As HotSpot's perf map does: `long Hot.mix(long, int)`.
  void spell(std::string_view type, const std::string& own_name, std::string_view descriptor) {
    std::string parameters;
    if (descriptor.starts_with('(')) descriptor.remove_prefix(1);
    while (!descriptor.empty() && !descriptor.starts_with(')')) {
      parameters += (parameters.empty() ? "" : ", ") + take_type(descriptor);
    }
    if (!descriptor.empty()) descriptor.remove_prefix(1);
    name = take_type(descriptor) + " " + take_type(type) + "." + own_name + "(" + parameters + ")";
  }

  /// Index -1 is the method's entry. Where several lines begin together, a stack trace has the
  /// first for that bytecode and the last for those that follow, and so does this.
  jitfix_frame frame_at(jint bytecode) const {
    const jlocation location = std::max(bytecode, 0);
    auto entry =
        std::ranges::lower_bound(lines, location, {}, &jvmtiLineNumberEntry::start_location);
    if (entry == lines.end() || entry->start_location != location) {
      if (entry == lines.begin()) return {name.c_str(), file.c_str(), 0};
      --entry;
    }
    return {name.c_str(), file.c_str(), static_cast<unsigned>(entry->line_number)};
  }

  std::string name;
  std::string file;
  std::vector<jvmtiLineNumberEntry> lines;
};

std::span<const PCStackInfo> stacks_in(const void* info) {
  for (const auto* record = static_cast<const jvmtiCompiledMethodLoadRecordHeader*>(info);
       record != nullptr; record = record->next) {
    if (record->kind != JVMTI_CMLR_INLINE_INFO) continue;
    const auto* stacks = reinterpret_cast<const jvmtiCompiledMethodLoadInlineRecord*>(record);
    return {stacks->pcinfo, static_cast<std::size_t>(stacks->numpcs)};
  }
  return {};
}

bool is_same(const jitfix_frame& a, const jitfix_frame& b) {
  return a.function == b.function && a.line == b.line;
}

void JNICALL on_load(jvmtiEnv* vm, jmethodID id, jint size, const void* code, jint /*map_length*/,
                     const jvmtiAddrLocationMap* /*map*/, const void* info) try {
  const unsigned long long time = begin_event(vm);
  // Not kept for later loads: a class can be redefined or unloaded.
  std::unordered_map<jmethodID, Method> methods;
  const auto method_of = [&](jmethodID one) -> const Method& {
    return methods.try_emplace(one, vm, one).first->second;
  };
  std::vector<std::vector<jitfix_frame>> stacks;
  std::vector<jitfix_frame> frames;
  std::vector<jitfix_position> positions;
  // A record is about the code before its address, and has its frames innermost first.
  for (const PCStackInfo& record : stacks_in(info)) {
    const std::size_t begin = positions.empty() ? 0 : positions.back().end;
    const auto end = static_cast<std::size_t>(static_cast<const char*>(record.pc) -
                                              static_cast<const char*>(code));
    if (end <= begin || end > static_cast<std::size_t>(size) || record.numstackframes <= 0) {
      continue;
    }
    frames.clear();
    for (jint depth = record.numstackframes; depth-- > 0;) {
      frames.push_back(method_of(record.methods[depth]).frame_at(record.bcis[depth]));
    }
    const std::size_t first = has_all_positions() ? begin : end - 1;
    if (first == begin && !stacks.empty() && std::ranges::equal(frames, stacks.back(), is_same)) {
      positions.back().end = end;
    } else {
      stacks.push_back(frames);
      positions.push_back({first, end, stacks.back().data(), stacks.back().size()});
    }
  }
  jitfix_log_at(time, code, static_cast<std::size_t>(size), method_of(id).name.c_str(),
                positions.data(), positions.size());
} catch (const std::exception&) {
  return;
}

void JNICALL on_unload(jvmtiEnv* vm, jmethodID /*id*/, const void* code) {
  begin_event(vm);
  jitfix_unload(code);
}

void JNICALL on_stub(jvmtiEnv* vm, const char* name, const void* code, jint size) {
  if (size > 0) {
    jitfix_log_at(begin_event(vm), code, static_cast<std::size_t>(size), name, nullptr, 0);
  }
}

void set_events(jvmtiEnv* vm, jvmtiEventMode mode) {
  for (const jvmtiEvent event :
       {JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
        JVMTI_EVENT_DYNAMIC_CODE_GENERATED}) {
    vm->SetEventNotificationMode(mode, event, nullptr);
  }
}

/// Null if there will be no new events.
jvmtiEnv* start_or_stop(JavaVM* java, const char* option) {
  // By directory, and null where it has stopped. Compiler threads outlive the destructors of
  // statics.
  static auto& loggers = *new std::map<std::string, jvmtiEnv*>;
  const char* chosen = option != nullptr && *option != '\0' ? option : std::getenv("JITFIX_DIR");
  std::string_view wanted_directory = chosen != nullptr ? chosen : "";
  const bool stops = wanted_directory.starts_with("stop:");
  if (stops) wanted_directory.remove_prefix(5);
  auto& [directory, vm] = *loggers.try_emplace(std::string(wanted_directory)).first;
  if (stops && vm != nullptr) set_events(std::exchange(vm, nullptr), JVMTI_DISABLE);
  if (stops || vm != nullptr) return nullptr;
  chosen_directory() = directory.c_str();
  const int file = jitfix_private_open(O_WRONLY | O_CREAT | O_TRUNC);
  if (file < 0 || close(file) != 0 ||
      java->GetEnv(reinterpret_cast<void**>(&vm), JVMTI_VERSION_1_0) != JNI_OK) {
    std::fputs("jitfix: cannot write the symbol file, so compiled code will have no names\n",
               stderr);
    return nullptr;
  }
  vm->SetEnvironmentLocalStorage(directory.c_str());
  jvmtiCapabilities wanted{};
  wanted.can_generate_compiled_method_load_events = 1;
  wanted.can_get_line_numbers = 1;
  wanted.can_get_source_file_name = 1;
  vm->AddCapabilities(&wanted);
  jvmtiEventCallbacks callbacks{};
  callbacks.CompiledMethodLoad = on_load;
  callbacks.CompiledMethodUnload = on_unload;
  callbacks.DynamicCodeGenerated = on_stub;
  vm->SetEventCallbacks(&callbacks, sizeof callbacks);
  set_events(vm, JVMTI_ENABLE);
  return vm;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the VM looks for these names.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) {
  start_or_stop(vm, options);
  return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  if (jvmtiEnv* started = start_or_stop(vm, options)) {
    is_replaying() = true;
    started->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    started->GenerateEvents(JVMTI_EVENT_COMPILED_METHOD_LOAD);
    is_replaying() = false;
  }
  return JNI_OK;
}
// NOLINTEND(readability-identifier-naming)
