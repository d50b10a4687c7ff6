/* Student's t distribution, with any real number of degrees of freedom from 1 on. */
#ifndef FLM_VIEW_STUDENT_H
#define FLM_VIEW_STUDENT_H

/* The chance of a value further from zero than `t`, on either side. */
double flm_student_tails(double t, double freedom);

/* The `t` whose tails have the given chance. */
double flm_student_critical(double tails, double freedom);

#endif
