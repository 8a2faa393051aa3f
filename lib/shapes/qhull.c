#include "lib/shapes/qhull.h"

#include "lib/memory.h"
#include "lib/status.h"

#include <libqhull_r/qhull_ra.h>

/* Qhull sees the points moved and stretched to fill a unit box, where its tolerances are the same on every axis. */
typedef struct hull_job {
    const vec3 *points;
    int count;
    vec3 stretch;
    double *coordinates;
    int *labels; /* Each point's index among the vertices, plus 1. */
    tac_shape_store *store;
    qhT qh;
    char messages[2048];
} hull_job;

static tac_status refuse_flat(void)
{
    return TAC_FAIL(TAC_INVALID_ARGUMENT, "the hull is flat: its points lie in one plane");
}

static bool normalise(hull_job *job)
{
    vec3 low = job->points[0], high = low;
    for (int i = 1; i < job->count; i++) {
        low = vec3_min(low, job->points[i]);
        high = vec3_max(high, job->points[i]);
    }
    const vec3 size = vec3_sub(high, low), middle = vec3_add_scaled(low, 0.5, size);
    if (!(smaller(smaller(size.x, size.y), size.z) > 1e-13 * vec3_norm(size)))
        return false;
    job->stretch = (vec3){scalbn(1, -ilogb(size.x)), scalbn(1, -ilogb(size.y)), scalbn(1, -ilogb(size.z))};
    for (int i = 0; i < job->count; i++)
        vec3_store(job->coordinates + 3 * i, vec3_multiply(job->stretch, vec3_sub(job->points[i], middle)));
    return true;
}

static void read_facet(hull_job *job, facetT *facet)
{
    tac_loops *loops = &job->store->unscaled;
    tac_plane plane = {vec3_unit(vec3_multiply(job->stretch, vec3_load(facet->normal))), -INFINITY, -1};
    int end = loops->start[loops->face_count];
    setT *vertices = qh_facet3vertex(&job->qh, facet);
    /* Qhull lists them clockwise from outside. */
    for (int i = qh_setsize(&job->qh, vertices) - 1; i >= 0; i--) {
        const int point = qh_pointid(&job->qh, SETelemt_(vertices, i, vertexT)->point);
        if (job->labels[point] == 0) {
            loops->vertices[loops->vertex_count++] = job->points[point];
            job->labels[point] = loops->vertex_count;
        }
        loops->corners[end++] = job->labels[point] - 1;
        plane.offset = larger(vec3_dot(plane.normal, job->points[point]), plane.offset);
    }
    qh_settempfree(&job->qh, &vertices);
    loops->planes[loops->face_count++] = plane;
    loops->start[loops->face_count] = end;
}

static int read_hull(hull_job *job)
{
    qhT *qh = &job->qh;
    tac_loop_counts capacity = {qh->num_vertices, qh->num_facets, 0};
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next)
        capacity.corners += qh_setsize(qh, facet->vertices);
    job->store = tac_shape_store_create(TAC_SHAPE_HULL, capacity, 0);
    if (!job->store)
        return qh_ERRmem;
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next)
        read_facet(job, facet);
    return qh_ERRnone;
}

/* Qhull reports an error by longjmp. Its own jump buffer lapses when qh_new_qhull() returns, so this sets another. */
static int read_hull_guarded(hull_job *job)
{
    if (setjmp(job->qh.errexit) != 0)
        return qh_ERRqhull;
    job->qh.NOerrexit = False;
    const int code = read_hull(job);
    job->qh.NOerrexit = True;
    return code;
}

static tac_status run(hull_job *job)
{
    if (!normalise(job))
        return refuse_flat();
    FILE *messages = fmemopen(job->messages, sizeof job->messages - 1, "w");
    if (!messages)
        return TAC_FAIL(TAC_OUT_OF_MEMORY, "out of memory for the hull's messages");
    /* Q12 lets nearly coincident points merge into wide facets, where Qhull would otherwise give up. */
    char command[] = "qhull Q12 Pp";
    qh_zero(&job->qh, messages);
    int code = qh_new_qhull(&job->qh, 3, job->count, job->coordinates, False, command, NULL, messages);
    if (code == qh_ERRnone)
        code = read_hull_guarded(job);
    int unfreed_blocks, unfreed_bytes;
    qh_freeqhull(&job->qh, !qh_ALL);
    qh_memfreeshort(&job->qh, &unfreed_blocks, &unfreed_bytes);
    fclose(messages);

    if (code == qh_ERRsingular)
        return refuse_flat();
    if (code == qh_ERRmem)
        return TAC_FAIL(TAC_OUT_OF_MEMORY, "out of memory for the hull of %d points", job->count);
    if (code != qh_ERRnone)
        return TAC_FAIL(TAC_INVALID_ARGUMENT, "the points have no clear hull: %.*s", (int)strcspn(job->messages, "\n"),
                        job->messages);
    tac_loops_copy(&job->store->unscaled, &job->store->linked.loops);
    return tac_loops_link(&job->store->linked)
               ? TAC_OK
               : TAC_FAIL(TAC_INVALID_ARGUMENT, "the points have no clear hull: its facets do not close");
}

tac_status tac_qhull_store(const vec3 *points, int count, tac_shape_store **store)
{
    memory_pool pool = {0};
    hull_job *job = tac_pool_take(&pool, 1, sizeof *job);
    double *coordinates = tac_pool_take(&pool, count, 3 * sizeof *coordinates);
    int *labels = tac_pool_take(&pool, count, sizeof *labels);
    tac_status status = TAC_OUT_OF_MEMORY;
    if (!pool.failed) {
        *job = (hull_job){.points = points, .count = count, .coordinates = coordinates, .labels = labels};
        status = run(job);
        if (status == TAC_OK)
            *store = job->store;
        else
            tac_release(job->store);
    }
    tac_pool_release(pool);
    return status;
}
