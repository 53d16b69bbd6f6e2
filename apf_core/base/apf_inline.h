/*
 * An entry point of the ordinary request takes in all that it calls, except for
 * the detours that only contention, a refusal or some configurations need.
 */

#ifndef APF_INLINE_H
#define APF_INLINE_H


#define APF_FAST_PATH __attribute__((flatten))
#define APF_DETOUR    __attribute__((noinline))


#endif /* APF_INLINE_H */
