/* SPDX-License-Identifier: GPL-3.0-or-later */

/* As much of NVML's interface as Spillway uses. CI holds it against NVIDIA's own header. */

#pragma once

#include <stddef.h>

enum
{
  SPW_NVML_SUCCESS = 0,
  SPW_NVML_ERROR_NOT_SUPPORTED = 3,
  SPW_NVML_ERROR_NO_PERMISSION = 4,
  SPW_NVML_ERROR_NOT_FOUND = 6,
  SPW_NVML_ERROR_INSUFFICIENT_SIZE = 7,
  SPW_NVML_ERROR_DRIVER_NOT_LOADED = 9,
  SPW_NVML_ERROR_FUNCTION_NOT_FOUND = 13,
  SPW_NVML_ERROR_GPU_IS_LOST = 15,
  SPW_NVML_ERROR_RESET_REQUIRED = 16,
  SPW_NVML_ERROR_OPERATING_SYSTEM = 17,
  SPW_NVML_ERROR_LIB_RM_VERSION_MISMATCH = 18,
  SPW_NVML_ERROR_DEPRECATED = 26,
  SPW_NVML_ERROR_GPU_NOT_FOUND = 28,
  SPW_NVML_ERROR_UNKNOWN = 999,

  SPW_NVML_CLOCK_GRAPHICS = 0,
  SPW_NVML_CLOCK_MEM = 2,
  SPW_NVML_TEMPERATURE_GPU = 0,
  SPW_NVML_TEMPERATURE_THRESHOLD_SLOWDOWN = 1,
  SPW_NVML_AFFINITY_SCOPE_NODE = 0,
  SPW_NVML_DEVICE_MIG_ENABLE = 1,
  SPW_NVML_COMPUTEMODE_PROHIBITED = 2,
  SPW_NVML_COMPUTEMODE_EXCLUSIVE_PROCESS = 3,
  SPW_NVML_MEMORY_ERROR_TYPE_UNCORRECTED = 1,
  SPW_NVML_VOLATILE_ECC = 0,
  SPW_NVML_DEVICE_NAME_V2_BUFFER_SIZE = 96,
  SPW_NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE = 80,
};

/* The bits of the reasons for a clock event. */
enum
{
  SPW_NVML_REASON_GpuIdle = 0x1,
  SPW_NVML_REASON_ApplicationsClocksSetting = 0x2,
  SPW_NVML_REASON_SwPowerCap = 0x4,
  SPW_NVML_REASON_HwSlowdown = 0x8,
  SPW_NVML_REASON_SyncBoost = 0x10,
  SPW_NVML_REASON_SwThermalSlowdown = 0x20,
  SPW_NVML_REASON_HwThermalSlowdown = 0x40,
  SPW_NVML_REASON_HwPowerBrakeSlowdown = 0x80,
  SPW_NVML_REASON_DisplayClockSetting = 0x100,
  SPW_NVML_REASON_BoardLimit = 0x200,
  SPW_NVML_REASON_Reliability = 0x400,
};

#define SPW_NVML_EVENT_XID 0x8ULL

#define SPW_NVML_STRUCT_VERSION(Struct, version) ((unsigned) sizeof (Struct) | (version) << 24)

typedef struct nvmlDevice_st *SpwNvmlDevice;
typedef struct nvmlEventSet_st *SpwNvmlEventSet;

typedef struct
{
  unsigned long long total;
  unsigned long long free;
  unsigned long long used; /* includes what the driver has reserved */
} SpwNvmlMemory;

typedef struct
{
  unsigned version;
  unsigned long long total;
  unsigned long long reserved;
  unsigned long long free;
  unsigned long long used;
} SpwNvmlMemoryV2;

/* How a process's record begins in every version. */
typedef struct
{
  unsigned pid;
  unsigned long long usedGpuMemory;
} SpwNvmlProcess;

#define SPW_NVML_PROCESS_V1_SIZE sizeof (SpwNvmlProcess)
#define SPW_NVML_PROCESS_V2_SIZE (SPW_NVML_PROCESS_V1_SIZE + 8)
#define SPW_NVML_PROCESS_R535_SIZE (SPW_NVML_PROCESS_V2_SIZE + 8)

typedef struct
{
  unsigned pid;
  unsigned long long timeStamp; /* Unix time in µs */
  unsigned smUtil;
  unsigned memUtil;
  unsigned encUtil;
  unsigned decUtil;
} SpwNvmlProcessLoad;

typedef struct
{
  unsigned gpu;
  unsigned memory;
} SpwNvmlLoad;

typedef struct
{
  char busIdLegacy[16];
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned pciDeviceId;
  unsigned pciSubSystemId;
  char busId[32];
} SpwNvmlPci;

typedef struct
{
  unsigned version;
  int sensorType;
  int temperature;
} SpwNvmlTemperature;

typedef struct
{
  SpwNvmlDevice device;
  unsigned long long eventType;
  unsigned long long eventData; /* the Xid */
  unsigned gpuInstanceId;
  unsigned computeInstanceId;
} SpwNvmlEvent;

/* NVML exists only for 64-bit machines; elsewhere it is never found. */
#if __SIZEOF_POINTER__ == 8
_Static_assert(sizeof (SpwNvmlMemoryV2) == 40 && offsetof (SpwNvmlMemoryV2, used) == 32, "memory");
_Static_assert(sizeof (SpwNvmlProcess) == 16, "process");
_Static_assert(sizeof (SpwNvmlProcessLoad) == 32 && offsetof (SpwNvmlProcessLoad, smUtil) == 16,
               "load");
_Static_assert(sizeof (SpwNvmlPci) == 68 && sizeof (SpwNvmlTemperature) == 12, "PCI, temperature");
#endif
