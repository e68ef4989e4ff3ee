# Saves each object that a JIT registers through the GDB JIT interface as jit-objects/N.o, in place
# of those of an earlier run. Afterwards:  jitfix PROFILE --symbols jit-objects
#
# The addresses must be those of the profiled run, so attach to that run:
#
#     valgrind --tool=callgrind --dump-instr=yes --vgdb-error=0 lli program.bc &
#     gdb -batch -x jitfix.gdb -ex 'target remote | vgdb --wait=10' -ex continue lli

shell mkdir -p jit-objects && rm -f jit-objects/[0-9]*.o
set $jitfix_saved = 0
set breakpoint pending on
# VMs handle signals themselves, for null checks and garbage collection.
handle all nostop noprint pass

# The JIT may have no debug information, so its structures are read as arrays:
#   descriptor: u32 version, u32 action (1 registers), the entry concerned, the first entry
#   entry:      next, previous, the object's address, its size
define jitfix-save-object
  set $jitfix_header = (unsigned int *) &__jit_debug_descriptor
  if $jitfix_header[1] == 1
    set $jitfix_entry = *(unsigned long **) &$jitfix_header[2]
    set $jitfix_end = $jitfix_entry[2] + $jitfix_entry[3]
    eval "dump binary memory jit-objects/%d.o $jitfix_entry[2] $jitfix_end", $jitfix_saved++
  end
end

break __jit_debug_register_code
commands
  silent
  jitfix-save-object
  continue
end
