package APF::Kubelet;

# A kubelet's end of exec or port-forward: as much SPDY/3.1 as kubectl needs.
#
#     my $session = APF::Kubelet->upgrade($exchange);
#     my ($errors, $stdout) = $session->streams(2);
#
#     $session->end_with($stdout, 'text');

use v5.36;

use Compress::Zlib qw(deflateInit Z_SYNC_FLUSH);

use APF::Loop qw(wait_until);

my $HEAD_BYTES = 8;
my $SYN_STREAM = 0x8003_0001;
my $SYN_REPLY  = 0x8003_0002;
my $FLAG_FIN   = 1 << 24;

# Agrees to the first protocol that the request offers.
sub upgrade ($class, $exchange) {
    my ($protocol) =
        $exchange->header('X-Stream-Protocol-Version') =~ /([^,]+)/;

    $exchange->begin(
        status  => 101,
        headers =>
            [ Upgrade => 'SPDY/3.1', 'X-Stream-Protocol-Version' => $protocol ]
    );

    return bless {
        exchange => $exchange,
        deflater => scalar deflateInit(),
        offset   => 0,
    }, $class;
}

# Accepts that many streams, and returns them in the order of their opening.
sub streams ($self, $count) {
    return map { $self->_accept } 1 .. $count;
}

# Waits for the next bytes on a stream.
sub receive ($self, $stream) {
    my ($kind, $payload) = $self->_frame;

    return $kind == $stream ? $payload : $self->receive($stream);
}

sub end_with ($self, $stream, $bytes) {
    $self->{exchange}
        ->put(pack('NN', $stream, $FLAG_FIN | length $bytes) . $bytes);

    return;
}

sub _accept ($self) {
    my $stream     = unpack 'N', $self->receive($SYN_STREAM);
    my $no_headers = $self->{deflater}->deflate(pack 'N', 0);

    $no_headers .= $self->{deflater}->flush(Z_SYNC_FLUSH);
    $self->{exchange}
        ->put(pack 'N N/a', $SYN_REPLY, pack('N', $stream) . $no_headers);

    return $stream;
}

# Returns a control frame's type or a data frame's stream, and its payload.
sub _frame ($self) {
    my ($kind, $length) = unpack 'NN', $self->_take($HEAD_BYTES);

    return ($kind, $self->_take($length % $FLAG_FIN));
}

sub _take ($self, $bytes) {
    my $end = $self->{offset} += $bytes;

    wait_until('a SPDY frame',
        sub { length $self->{exchange}->tunnelled >= $end });

    return substr $self->{exchange}->tunnelled, $end - $bytes, $bytes;
}

1;
