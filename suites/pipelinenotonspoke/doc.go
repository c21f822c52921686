// Package pipelinenotonspoke holds the specs of pipeline-not-on-spoke, which run on real Kueue and Tekton.
package pipelinenotonspoke
