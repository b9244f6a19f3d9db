#if 0
! Marks named phases of a program in its trace. Link with -lmpitrace.
! Phases nest, and belong to the thread that began them. Ending a phase
! also ends those still open inside it.
!
! C and C++:  mpitrace_phase_begin("solve"); mpitrace_phase_end("solve");
! Fortran:    call mpitrace_phase_begin("solve"), and likewise the end.
! Preprocessed Fortran may include this file among its declarations.
#endif
#if defined(__STDC_VERSION__) || defined(__cplusplus) || defined(__STDC__) && !defined(__GFORTRAN__)
#ifndef MPITRACE_H
#define MPITRACE_H
#ifdef __cplusplus
extern "C" {
#endif
void mpitrace_phase_begin(const char *name);
void mpitrace_phase_end(const char *name);
#ifdef __cplusplus
}
#endif
#endif
#else
#if 0
/* clang-format off */
#endif
      external mpitrace_phase_begin, mpitrace_phase_end
#endif
