#ifndef TACTUS_BENCH_CONTACT_SCENE_H
#define TACTUS_BENCH_CONTACT_SCENE_H

/* The rows scene/...: the time of a whole query, for scenes of growing size at one density. */
void time_scenes(void);

#endif
