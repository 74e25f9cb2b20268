import type { ServiceDefinition } from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';

export interface FlightData {
  descriptor?: { cmd?: Buffer };
  header?: Buffer;
  body?: Buffer;
}

const bytes = (id: number): { type: string; id: number } => ({ type: 'bytes', id });

/** The two methods of Arrow's Flight.proto that are served, with the fields that they use. */
const PROTOCOL = {
  FlightService: {
    methods: {
      DoGet: { requestType: 'Ticket', responseType: 'FlightData', responseStream: true, comment: '' },
      DoPut: {
        requestType: 'FlightData',
        requestStream: true,
        responseType: 'PutResult',
        responseStream: true,
        comment: '',
      },
    },
  },
  Ticket: { fields: { ticket: bytes(1) } },
  FlightDescriptor: { fields: { cmd: bytes(2) } },
  FlightData: { fields: { descriptor: { type: 'FlightDescriptor', id: 1 }, header: bytes(2), body: bytes(1000) } },
  PutResult: { fields: { metadata: bytes(1) } },
};

export const FLIGHT_SERVICE = fromJSON({
  nested: { arrow: { nested: { flight: { nested: { protocol: { nested: PROTOCOL } } } } } },
})['arrow.flight.protocol.FlightService'] as ServiceDefinition;
