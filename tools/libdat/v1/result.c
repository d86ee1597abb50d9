// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Return values. DAT 2.0 put two subtypes among those of 1.2, and moved one type. */
#include <stdarg.h>

#include "translate.h"

IMPORT(strerror);

DAT_RETURN failure_to_v1(DAT2_RETURN result)
{
	DAT2_RETURN subtype = DAT2_GET_SUBTYPE(result);

	if (DAT2_GET_TYPE(result) == DAT2_NOT_IMPLEMENTED)
		result |= DAT_NOT_IMPLEMENTED;
	/* Each new subtype becomes the one before it, which is of the same type. */
	return result - (subtype >= DAT2_INVALID_HANDLE_CSP) -
	       (subtype >= DAT2_INVALID_STATE_SRQ_SHUTDOWN);
}

DAT_RETURN dat_strerror(DAT_RETURN result, const char **type, const char **subtype_name)
{
	DAT_RETURN subtype = DAT_GET_SUBTYPE(result);
	const char *unwanted;

	if (subtype <= DAT_THREAD_SAFETY_NOT_FOUND)
		result += (subtype >= DAT_INVALID_HANDLE1) + (subtype >= DAT_PRIVILEGES_READ);
	else
		result |= DAT_SUBTYPE_MASK;
	return result_to_v1(dat2_strerror(result, type, subtype_name ?: &unwanted));
}

/* For what cannot be put in 2.0's terms. The provider explains all that it refuses itself. */
DAT_RETURN refuse(DAT_RETURN reason, const char *format, ...)
{
	char text[2 * DAT_NAME_MAX_LENGTH];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "libdat: %s\n", text);
	return DAT_CLASS_ERROR | reason;
}
