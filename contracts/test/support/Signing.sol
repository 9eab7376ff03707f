// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Cluster, Result, User} from "../../IUavTask.sol";
import {vm} from "./Vm.sol";

/// @dev All that ties a signature to one task.
struct Domain {
    uint256 chainId;
    address task;
    bytes32 taskId;
}

/// @dev The EIP-712 messages, written out apart from the contract's own code.
library Signing {
    function sale(Domain memory domain, Cluster memory cluster, User memory user)
        internal
        pure
        returns (bytes32)
    {
        bytes32 kind = keccak256(
            "Sale(bytes32 taskId,address uav,uint24 userSharePpm,uint40 uavSamples,"
            "address user,address payee,uint32 samples)"
        );
        bytes memory own = abi.encode(user.account, user.payee, user.samples);
        return _digest(domain, kind, bytes.concat(_offer(cluster), own));
    }

    function purchase(Domain memory domain, Cluster memory cluster)
        internal
        pure
        returns (bytes32)
    {
        bytes32 kind = keccak256(
            "Purchase(bytes32 taskId,address uav,uint24 userSharePpm,uint40 uavSamples,"
            "address[] users,uint32[] samples)"
        );
        (bytes memory users, bytes memory samples) = ("", "");
        for (uint256 i; i < cluster.users.length; ++i) {
            users = bytes.concat(users, abi.encode(cluster.users[i].account));
            samples = bytes.concat(samples, abi.encode(cluster.users[i].samples));
        }
        return
            _digest(
                domain, kind, bytes.concat(_offer(cluster), keccak256(users), keccak256(samples))
            );
    }

    function approval(Domain memory domain, Result memory result) internal pure returns (bytes32) {
        bytes32 kind = keccak256(
            "Result(bytes32 taskId,uint256 round,uint256 turn,bytes32 parentModel,bytes32 model,"
            "uint256[] statuses,uint256[] accuraciesBp,bytes32[] modelHashes)"
        );
        bytes memory fields = bytes.concat(
            abi.encode(result.round, result.turn, result.parentModel, result.model),
            keccak256(abi.encodePacked(result.statuses)),
            keccak256(abi.encodePacked(result.accuraciesBp)),
            keccak256(abi.encodePacked(result.modelHashes))
        );
        return _digest(domain, kind, fields);
    }

    function finish(Domain memory domain, uint256 round, uint256 turn, bytes32 model)
        internal
        pure
        returns (bytes32)
    {
        bytes32 kind = keccak256("Finish(bytes32 taskId,uint256 round,uint256 turn,bytes32 model)");
        return _digest(domain, kind, abi.encode(round, turn, model));
    }

    function signedBy(bytes32 digest, uint256 key) internal pure returns (bytes memory) {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(key, digest);
        return abi.encodePacked(r, s, v);
    }

    function _offer(Cluster memory cluster) private pure returns (bytes memory) {
        return abi.encode(cluster.uav, cluster.userSharePpm, cluster.samples);
    }

    function _digest(Domain memory domain, bytes32 kind, bytes memory fields)
        private
        pure
        returns (bytes32)
    {
        bytes32 domainKind = keccak256(
            "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
        );
        bytes32 separator = keccak256(
            abi.encode(
                domainKind, keccak256("uavchain"), keccak256("1"), domain.chainId, domain.task
            )
        );
        return keccak256(
            bytes.concat(hex"1901", separator, keccak256(bytes.concat(kind, domain.taskId, fields)))
        );
    }
}
