// SPDX-License-Identifier: GPL-2.0
/* Usage records: pages that the process writes, and of which the module believes nothing. */
#include <linux/mm.h>

#include "core/usage.h"

#define RECORDS_PER_PAGE	((u32)(PAGE_SIZE / sizeof(struct daplt_usage)))
#define MAX_PAGES		(INT_MAX / RECORDS_PER_PAGE)

static void usage_truncate(struct daplt_ia *ia, u32 pages)
{
	while (ia->usage_pages > pages) {
		put_page(xa_erase(&ia->usage, --ia->usage_pages));
		atomic_long_sub(RECORDS_PER_PAGE, &ia->account->entries);
	}
}

/* Returns the new page, or an ERR_PTR(). */
static struct page *usage_add_page(struct daplt_ia *ia)
{
	int ret = daplt_charge_entries(ia->account, RECORDS_PER_PAGE);
	struct page *page;

	if (ret)
		return ERR_PTR(ret);
	page = alloc_page(DAPLT_GFP | __GFP_ZERO);
	if (page && !xa_insert(&ia->usage, ia->usage_pages, page, DAPLT_GFP)) {
		ia->usage_pages++;
		return page;
	}
	if (page)
		put_page(page);
	atomic_long_sub(RECORDS_PER_PAGE, &ia->account->entries);
	return ERR_PTR(-ENOMEM);
}

int daplt_usage_map(struct daplt_ia *ia, struct vm_area_struct *vma)
{
	unsigned long address;
	struct page *page;
	int ret = 0;
	u32 before;

	mutex_lock(&ia->usage_lock);
	before = ia->usage_pages;
	if (vma_pages(vma) > MAX_PAGES - before)
		ret = -EINVAL;
	for (address = vma->vm_start; address < vma->vm_end && !ret; address += PAGE_SIZE) {
		page = usage_add_page(ia);
		ret = IS_ERR(page) ? PTR_ERR(page) : vm_insert_page(vma, address, page);
		cond_resched();
	}
	if (ret)
		usage_truncate(ia, before);
	mutex_unlock(&ia->usage_lock);
	return ret;
}

/* The record, which lasts as long as @ia; or NULL. May sleep. */
const struct daplt_usage *daplt_usage_find(struct daplt_ia *ia, u32 number)
{
	const struct daplt_usage *records;
	struct page *page;

	mutex_lock(&ia->usage_lock);
	page = number ? xa_load(&ia->usage, (number - 1) / RECORDS_PER_PAGE) : NULL;
	mutex_unlock(&ia->usage_lock);
	if (!page)
		return NULL;
	records = page_address(page);
	return &records[(number - 1) % RECORDS_PER_PAGE];
}

void daplt_usage_describe(const struct daplt_usage *usage, struct daplt_list_objects *out)
{
	out->out_used = daplt_usage_outstanding(&usage->requests) +
			daplt_usage_outstanding(&usage->receives);
	out->out_capacity = READ_ONCE(usage->capacity);
	out->out_pinned = READ_ONCE(usage->pinned);
}

void daplt_usage_release(struct daplt_ia *ia)
{
	usage_truncate(ia, 0);
	xa_destroy(&ia->usage);
}
