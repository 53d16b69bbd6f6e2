package APF::Client2;

# An HTTP/2 connection, which carries many requests at once.

use v5.36;

use parent 'APF::Wire';

use List::Util qw(min pairmap pairs);
use Protocol::HTTP2::Connection;
use Protocol::HTTP2::Constants qw(:endpoints :errors :flags :frame_types
    :preface :settings);
use Protocol::HTTP2::HeaderCompression qw(headers_decode headers_encode);

use APF::Response;

my $FRAME_BYTES        = 16_384;
my $FIRST_WINDOW_BYTES = 65_535;
my $OPEN_WINDOW_BYTES  = 2**30;

sub new ($class, $socket) {
    my $self = $class->SUPER::new(
        $socket,
        hpack   => Protocol::HTTP2::Connection->new(CLIENT),
        next_id => 1,
        streams => {},
        window  => $FIRST_WINDOW_BYTES,
    );

    $self->put(PREFACE);
    $self->frame(SETTINGS, 0, 0, pack 'nN',
        SETTINGS_INITIAL_WINDOW_SIZE, $OPEN_WINDOW_BYTES);
    $self->frame(WINDOW_UPDATE, 0, 0, pack 'N', $OPEN_WINDOW_BYTES);

    return $self;
}

# As in APF::Client. With "unfinished", upload() sends the rest of the body.
sub request ($self, $target, %options) {
    my $body     = $options{body};
    my $has_body = defined $body || $options{unfinished};
    my $id       = $self->{next_id};

    $self->{next_id} += 2;

    my $response = $self->{streams}{$id} = APF::Response->new(
        name   => "the response to $target",
        client => $self,
        id     => $id,
        window => $FIRST_WINDOW_BYTES,
    );

    my @fields = (
        ':method'    => $options{method} // ($has_body ? 'POST' : 'GET'),
        ':scheme'    => 'http',
        ':path'      => $target,
        ':authority' => $options{host} // 'localhost',
        pairmap { lc $a => $b } APF::Message::field_list($options{headers}),
    );

    $self->frame(
        HEADERS, END_HEADERS | ($has_body ? 0 : END_STREAM),
        $id,     headers_encode($self->{hpack}->encode_context, \@fields)
    );
    $self->upload($response, $body // q{}, !$options{unfinished}) if $has_body;

    return $response;
}

sub upload ($self, $response, $bytes, $is_end = 1) {
    $response->{unsent} .= $bytes;
    $response->{ending} = $is_end;

    return $self->_send_data($response);
}

sub abort ($self, $response) {
    delete $self->{streams}{ $response->{id} };
    $response->{broken} = 1;

    return $self->frame(RST_STREAM, 0, $response->{id}, pack 'N', CANCEL);
}

sub frame ($self, $type, $flags, $id, $payload) {
    return $self->put(pack 'NCNa*', length($payload) << 8 | $type,
        $flags, $id, $payload);
}

sub on_input ($self) {
    while (length $self->{input} >= 9) {
        my ($word, $flags, $id) = unpack 'NCN', $self->{input};
        my $bytes = 9 + ($word >> 8);

        last if length $self->{input} < $bytes;

        my $frame = substr $self->{input}, 0, $bytes, q{};

        $self->_on_frame($word & 0xff, $flags, $id, substr $frame, 9);
    }

    if ($self->is_closed) {
        $_->{broken} = 1 for values $self->{streams}->%*;
    }

    return;
}

sub _on_frame ($self, $type, $flags, $id, $payload) {
    my $response = $self->{streams}{$id} // APF::Response->new;

    $self->frame(SETTINGS, ACK, 0, q{}) if $type == SETTINGS && !($flags & ACK);
    $self->_on_headers($response, $id, $payload) if $type == HEADERS;
    $response->{body} .= $payload                if $type == DATA;
    $response->{broken}   = 1 if $type == RST_STREAM;
    $response->{complete} = 1 if $type <= HEADERS && $flags & END_STREAM;

    if ($type == WINDOW_UPDATE) {
        ($id ? $response : $self)->{window} += unpack 'N', $payload;
        $self->_send_data($_) for values $self->{streams}->%*;
    }

    return;
}

# Trailers join the headers.
sub _on_headers ($self, $response, $id, $block) {
    my $fields = $self->{hpack}->decode_context->{emitted_headers} = [];

    headers_decode($self->{hpack}, \$block, 0, length $block, $id);
    $response->add_field(@$_) for pairs @$fields;
    $response->{start} = $response->{fields}{':status'}[0];

    return;
}

sub _send_data ($self, $response) {
    while (length $response->{unsent}) {
        my $room = min $FRAME_BYTES, $self->{window}, $response->{window};
        my $data = substr $response->{unsent}, 0, $room, q{};

        return if !$room;

        $_->{window} -= length $data for $self, $response;
        $self->frame(DATA, 0, $response->{id}, $data);
    }

    $self->frame(DATA, END_STREAM, $response->{id}, q{})
        if delete $response->{ending};

    return;
}

1;
