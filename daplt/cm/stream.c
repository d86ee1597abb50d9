// SPDX-License-Identifier: GPL-2.0
/*
 * The TCP connection under a siw connection. siw completes a send when TCP takes it,
 * so only TCP knows what has arrived. The socket is found by its addresses, as
 * sock_diag finds it, and nothing here knows siw's structures. May sleep.
 */
#include <net/inet6_hashtables.h>
#include <net/tcp.h>

#include "cm/stream.h"
#include "compat/compat.h"
#include "core/address.h"

/* Under RCU. */
static struct sock *stream_find_socket(const struct rdma_cm_id *id)
{
	const union daplt_sockaddr *local = (const void *)&id->route.addr.src_addr;
	const union daplt_sockaddr *remote = (const void *)&id->route.addr.dst_addr;
	int interface = id->route.addr.dev_addr.bound_dev_if;

#if IS_ENABLED(CONFIG_IPV6)
	if (local->any.sa_family == AF_INET6)
		return daplt_tcp_lookup(__inet6_lookup_established, &remote->in6.sin6_addr,
					remote->in6.sin6_port, &local->in6.sin6_addr,
					ntohs(local->in6.sin6_port), interface, 0);
#endif
	return daplt_tcp_lookup(inet_lookup_established, remote->in.sin_addr.s_addr,
				remote->in.sin_port, local->in.sin_addr.s_addr, local->in.sin_port,
				interface);
}

/* The connection's socket, referenced and locked; or NULL. May sleep. */
static struct sock *stream_lock(const struct rdma_cm_id *id)
{
	struct sock *sk;

	rcu_read_lock();
	sk = stream_find_socket(id);
	rcu_read_unlock();
	if (!sk)
		return NULL;
	if (!sk_fullsock(sk)) {
		sock_gen_put(sk);
		return NULL;
	}
	lock_sock(sk);
	return sk;
}

static void stream_unlock(struct sock *sk)
{
	release_sock(sk);
	sock_put(sk);
}

/* siw ignores the type of service that rdma_cm gives it. The ECN bits are TCP's. */
void daplt_stream_set_tos(const struct rdma_cm_id *id, u8 tos)
{
	struct sock *sk = stream_lock(id);
	struct ipv6_pinfo *ipv6;

	if (!sk)
		return;
	ipv6 = inet6_sk(sk);
	if (ipv6)
		ipv6->tclass = (tos & ~INET_ECN_MASK) | (ipv6->tclass & INET_ECN_MASK);
	release_sock(sk);
	ip_sock_set_tos(sk, tos);
	sock_put(sk);
}

/*
 * siw overlooks data that arrives while it is passing the socket from its
 * connection manager to the QP, until more comes. This makes it look again.
 * Returns how many bytes the connection has ever received, or 0 if it is gone.
 */
u64 daplt_stream_receive(const struct rdma_cm_id *id)
{
	struct sock *sk = stream_lock(id);
	u64 received;

	if (!sk)
		return 0;
	received = tcp_sk(sk)->bytes_received;
	if (!skb_queue_empty(&sk->sk_receive_queue)) {
		local_bh_disable();
		sk->sk_data_ready(sk);
		local_bh_enable();
	}
	stream_unlock(sk);
	return received;
}

/* What has happened since the last look. */
enum daplt_stream_state daplt_stream_check(struct daplt_stream *stream,
					   const struct rdma_cm_id *id)
{
	struct daplt_stream last = *stream;
	struct sock *sk = stream_lock(id);
	struct tcp_sock *tp;

	stream->unacked = false;
	if (!sk)
		return DAPLT_STREAM_IDLE;
	tp = tcp_sk(sk);
	stream->moved = tp->bytes_acked + tp->bytes_received;
	/* A FIN carries nothing of the consumer's. */
	stream->unacked = sk->sk_state == TCP_ESTABLISHED && tp->snd_una != tp->write_seq;
	stream_unlock(sk);
	if (stream->moved != last.moved)
		return DAPLT_STREAM_MOVING;
	return last.unacked && stream->unacked ? DAPLT_STREAM_STUCK : DAPLT_STREAM_IDLE;
}

/* The consumer's requests have all completed. What follows answers the peer's reads. */
void daplt_stream_mark_end(struct daplt_stream *stream, const struct rdma_cm_id *id)
{
	struct sock *sk = stream_lock(id);

	if (!sk)
		return;
	stream->end = tcp_sk(sk)->write_seq;
	stream_unlock(sk);
}

static bool stream_is_quiet(struct sock *sk)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	u32 two_trips = usecs_to_jiffies(tp->srtt_us >> 2);

	return tp->snd_una == tp->write_seq && RB_EMPTY_ROOT(&tp->out_of_order_queue) &&
	       tcp_jiffies32 - inet_csk(sk)->icsk_ack.lrcvtime > two_trips;
}

/*
 * Ends this side of the stream, if the time has come. rdma_disconnect() would close the
 * socket, whose answer to the peer's next byte is a reset that discards both sides' data.
 *
 * siw can drop data that TCP delivers together with a FIN. So this side's has to be
 * acknowledged first, and with @await_peer the peer's has to have stopped coming.
 */
void daplt_stream_shut_down(const struct daplt_stream *stream, const struct rdma_cm_id *id,
			    bool await_peer)
{
	struct sock *sk = stream_lock(id);

	if (!sk)
		return;
	if (sk->sk_state == TCP_ESTABLISHED && !before(tcp_sk(sk)->snd_una, stream->end) &&
	    (!await_peer || stream_is_quiet(sk))) {
		sk->sk_shutdown |= SEND_SHUTDOWN;
		sk->sk_prot->shutdown(sk, SEND_SHUTDOWN);
	}
	stream_unlock(sk);
}
