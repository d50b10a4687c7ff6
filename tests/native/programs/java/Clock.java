package com.shop;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** The calling thread's time on a processor, so that a busy machine changes no result. */
public class Clock {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    public static long milliseconds() {
        return THREADS.getCurrentThreadCpuTime() / 1000000;
    }
}
