/* Student's t distribution. */
#include "check/trial.h"

#include <math.h>

/* lgamma() writes to a global. */
static double log_gamma(double x)
{
    int sign = 0;
    return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function I_x(a, b), by its continued fraction and Lentz's
 * method. It converges fast for x under (a + 1) / (a + b + 2). */
static double incomplete_beta(double x, double a, double b)
{
    enum { MAX_TERMS = 1000 };
    double c = 1;
    double d = 1 / (1 - (a + b) * x / (a + 1));
    double fraction = d;
    for (int term = 2; term < MAX_TERMS; term++) {
        double m = floor(term / 2.0);
        double above = term % 2 ? -(a + m) * (a + b + m) : m * (b - m);
        double coefficient = above * x / ((a + term - 1) * (a + term));
        d = 1 / (1 + coefficient * d);
        c = 1 + coefficient / c;
        fraction *= c * d;
        if (fabs(c * d - 1) < 1e-13)
            break;
    }
    double log_beta = log_gamma(a) + log_gamma(b) - log_gamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) * fraction / a;
}

double flm_student_tails(double t, double freedom)
{
    double x = freedom / (freedom + t * t);
    double a = freedom / 2;
    if (x <= 0 || x >= 1)
        return x;
    if (x < (a + 1) / (a + 2.5))
        return incomplete_beta(x, a, 0.5);
    return 1 - incomplete_beta(1 - x, 0.5, a);
}

double flm_student_critical(double tails, double freedom)
{
    enum { HALVINGS = 32 };
    double low = 0;
    double high = 1 / tails; /* enough even for one degree of freedom */
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (flm_student_tails(middle, freedom) > tails)
            low = middle;
        else
            high = middle;
    }
    return high;
}
